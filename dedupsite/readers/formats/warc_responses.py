"""One capture in a WARC file as a record, with its page as the document."""

import hashlib
import io

from dedupsite.readers.batch import MAX_DOCUMENT_BYTES, Detail
from dedupsite.readers.containers.chunks import CHUNK_BYTES
from dedupsite.readers.detect.encoding import is_text
from dedupsite.readers.detect.page_encoding import page_text
from dedupsite.readers.fields.digests import digest_of
from dedupsite.readers.fields.documents import looks_like_page, too_large, with_page_document
from dedupsite.readers.fields.headers import Headers, read_headers
from dedupsite.readers.fields.http_bodies import Payload, Undecodable, decoded_payload
from dedupsite.readers.fields.large_pages import noted, unjudged
from dedupsite.readers.fields.responses import (
    MAX_DATA_CHARACTERS,
    address,
    as_partial,
    canonical_in,
    media_type,
    with_data,
    with_refresh,
)
from dedupsite.readers.fields.times import time_of
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record
from filters.messages import gettext_noop
from filters.responses import NOT_MODIFIED, ODD, REDIRECT_STATUSES, Response, forbids_indexing

# Room for the largest document with its headers, in chunks of a few bytes.
MAX_BLOCK_BYTES = 2 * MAX_DOCUMENT_BYTES
END_BYTES = 4096
_HTTP_HEAD_BYTES = 256 * 1024
_HTML = ("text/html", "application/xhtml+xml")


def read_block(file: io.BufferedIOBase, length: int) -> tuple[bytes, bytes, int]:
    """Read a capture. Return as much as a document could need, its end, and how much it lacks."""
    start = file.read(min(length, MAX_BLOCK_BYTES + 1))
    end, left = start[-END_BYTES:], length - len(start)
    while left and (chunk := file.read(min(left, CHUNK_BYTES))):
        end, left = (end + chunk)[-END_BYTES:], left - len(chunk)
    return start, end, left


def http_record(number: int, url: str, time: str, block: bytes, part: Part) -> Record:
    """For a format that holds a whole HTTP response, as WARC does."""
    headers = Headers("", [("WARC-Type", "response"), ("WARC-Date", time)])
    return capture_record(number, url, headers, block, part)


def capture_record(number: int, url: str, headers: Headers, block: bytes, part: Part) -> Record:
    """`block` is the record's content, or more than MAX_BLOCK_BYTES from its start."""
    kind = headers.first("warc-type").lower()
    http, offset = None, 0
    content_type = headers.first("content-type")
    if kind in ("response", "revisit"):
        http, offset = _http_head(block)
        content_type = http.first("content-type") if http else ""
    found = {
        "record": kind,
        "time": headers.first("warc-date"),
        "status": http.status if http else None,
        "type": content_type,
        "digest": headers.first("warc-payload-digest"),
    }
    columns = {name: value[:255] for name, value in found.items() if value}
    response = _response(headers, http, block, offset, columns) if part.responses else None
    detail = Detail(columns, response=response)
    record, content_type = Record(number, url, detail), columns.get("type", "")
    media = content_type.partition(";")[0].partition(",")[0].strip().lower()
    is_page = bool(url) and _may_be_page(kind, columns.get("status", ""), media)
    if len(block) > MAX_BLOCK_BYTES:
        return too_large(record, detail, part) if is_page and media else record
    # Of other captures, only one whose digest is evidence needs a closer look.
    if not is_page and not (kind == "response" and response and response.digest):
        return record
    try:
        content, is_whole = _payload(http, block, offset, part)
    except Undecodable as error:
        detail = unjudged(detail, part) if response and response.succeeded else detail
        return record._replace(detail=noted(detail, number, error, part) if is_page else detail)
    if not is_whole:
        record = record._replace(detail=(detail := unjudged(detail, part)))
    elif response and not content:
        return record._replace(detail=detail._replace(response=response._replace(digest="")))
    elif response and response.is_data and len(content) <= MAX_DATA_CHARACTERS:
        response = with_data(response, page_text(content, content_type))
        return record._replace(detail=detail._replace(response=response))
    if not (is_page and content and (media or looks_like_page(content[:4096].decode("latin-1")))):
        return record
    if not is_text(content, content_type):
        return record._replace(detail=noted(detail, number, gettext_noop("it is binary"), part))
    return with_page_document(record, content, part, media in _HTML, content_type)


def _http_head(block: bytes) -> tuple[Headers | None, int]:
    """Return the final response's headers, if it has any, and where they end."""
    head = io.BytesIO(block[:_HTTP_HEAD_BYTES])
    while head.tell() < _HTTP_HEAD_BYTES and block.startswith(b"HTTP/", head.tell()):
        http = read_headers(head)
        interim = http.status.startswith("1")  # Such as 100 Continue.
        if not (interim and block.startswith(b"HTTP/", head.tell())):
            return http, head.tell()
    return None, 0


def _response(
    headers: Headers, http: Headers | None, block: bytes, offset: int, found: dict[str, str]
) -> Response:
    def header(wanted: str) -> str:
        return http.joined(wanted) if http else ""

    revisit, body = found["record"] == "revisit", memoryview(block)[offset:]
    status, length = found.get("status", ""), header("content-length")
    code = int(status) if status.isdecimal() and len(status) == 3 else ODD
    if revisit and (not http or "not-modified" in headers.first("warc-profile")):
        code = NOT_MODIFIED
    digest = found.get("digest", "") * bool(revisit or body)
    if "digest" not in found and not revisit and len(block) <= MAX_BLOCK_BYTES:
        digest = hashlib.sha1(body, usedforsecurity=False).hexdigest()
    response = Response(
        code if found["record"] in ("response", "revisit") else None,
        media_type(found.get("type", "")),
        address(http.first("location")) if http and code in REDIRECT_STATUSES else "",
        canonical_in(header("link")),
        digest_of(digest),
        noindex=forbids_indexing(header("x-robots-tag")),
        time=time_of(found.get("time", "")),
    )
    response = with_refresh(response, header("refresh"))
    # These have no body of their own, so their length and `WARC-Truncated` say nothing.
    if code != 206 and (revisit or code == NOT_MODIFIED):
        return response
    # A crawler may store a body decoded, under its original headers.
    plain = header("content-encoding") in ("", "identity") and not header("transfer-encoding")
    held = len(body) + _unread(headers, block)
    short = plain and length.isdecimal() and len(length) < 19 and int(length) > held
    cut = headers.first("warc-truncated") or headers.first("warc-segment-number")
    return as_partial(response) if code == 206 or short or cut else response


def _unread(headers: Headers, block: bytes) -> int:
    """Return how much of a large capture was passed over."""
    length = int(headers.first("content-length") or 0)
    return max(length - len(block), 0) if len(block) > MAX_BLOCK_BYTES else 0


def _may_be_page(kind: str, status: str, media: str) -> bool:
    if kind in ("resource", "conversion") or (kind == "response" and status.startswith("2")):
        return media in (*_HTML, "text/plain", "")
    return kind == "response" and status.startswith(("4", "5")) and media in (*_HTML, "")


def _payload(http: Headers | None, block: bytes, offset: int, part: Part) -> Payload:
    if not http:
        return Payload(block, True)
    if offset == _HTTP_HEAD_BYTES:
        raise Undecodable(gettext_noop("its headers are too long"))
    transfer, coding = http.joined("transfer-encoding"), http.joined("content-encoding")
    payload = decoded_payload(block[offset:], transfer, coding)
    part.allowance.spend(max(len(payload.content) - len(block), 0))
    return payload
