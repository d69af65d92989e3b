"""Gives each capture in a WARC file the method and body of its request record."""

import io
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dedupsite.readers.batch import MAX_DETAIL_BYTES, UNKNOWN_BODY, Detail
from dedupsite.readers.fields.headers import Headers, read_headers
from dedupsite.readers.fields.http_bodies import Undecodable, decoded_payload
from dedupsite.readers.fields.requests import method_named, with_archived_method
from dedupsite.readers.limits import MIB
from dedupsite.readers.records import Record
from filters.urls.fingerprints import fingerprint

# How far apart a request and its response may be. Crawlers write them side by side.
_WINDOW_RECORDS, _WINDOW_BYTES = 1000, 32 * MIB
_MAX_BODY_BYTES = MAX_DETAIL_BYTES // 2
_GET = Detail({})


@dataclass(eq=False, slots=True)
class Half:
    """One side of an exchange: it has either `capture` or `request`."""

    url: str
    ids: set[str]  # Its own, and those that it is concurrent to.
    size: int
    capture: Record | None = None
    request: Detail | None = None
    is_paired: bool = False


def ids_in(headers: Headers) -> set[str]:
    ids = headers.all("warc-record-id") + headers.all("warc-concurrent-to")
    return {value.strip("<> ") for value in ids} - {""}


def request_in(headers: Headers, block: bytes) -> Detail:
    """Read a request record. A body that it lacks part of matches no other request's."""
    first, space, _ = block[:40].lstrip().partition(b" ")
    method = method_named(first.decode("latin-1")) if space else None
    if method in (None, "GET"):
        return _GET
    http = read_headers(file := io.BytesIO(block.lstrip()))
    body, length = file.read(), http.first("content-length")
    try:
        body, whole = decoded_payload(body, http.first("transfer-encoding"), "")
    except Undecodable:
        whole = False
    if length.isdecimal() and len(length) < 19:
        body, whole = body[: int(length)], whole and int(length) <= len(body)
    if not whole or len(body) > _MAX_BODY_BYTES or headers.first("warc-truncated"):
        own = fingerprint(ascii([headers.fields, block[:_MAX_BODY_BYTES]])).hex()
        return Detail({}, method, f"[unknown body {own}]".encode(), UNKNOWN_BODY)
    return Detail({}, method, body, http.first("content-type") if body else "")


def paired_captures(halves: Iterable[Half]) -> Iterator[Record]:
    """Yield the captures in their order. One without a request record is a GET."""
    window, size = deque[Half](), 0
    by_url: dict[str, list[Half]] = {}

    def release() -> Iterator[Record]:
        half = window.popleft()
        same_url = by_url[half.url]
        if not half.is_paired and (other := _other_half(same_url)):
            half.is_paired = other.is_paired = True
            half.request = other.request = half.request or other.request
        del same_url[0]
        if not same_url:
            del by_url[half.url]
        if half.capture:
            yield _with_request(half.capture, half.request)

    for half in halves:
        window.append(half)
        by_url.setdefault(half.url, []).append(half)
        size += half.size
        while len(window) > _WINDOW_RECORDS or (size > _WINDOW_BYTES and len(window) > 2):
            size -= window[0].size
            yield from release()
    while window:
        yield from release()


def _other_half(same_url: list[Half]) -> Half | None:
    """Return what the first is linked to, or else its neighbour, if that is linked to no other."""
    if linked := _linked_to(same_url[0], same_url):
        return linked
    if len(same_url) > 1 and _could_pair(*same_url[:2]) and not _linked_to(same_url[1], same_url):
        return same_url[1]
    return None


def _linked_to(half: Half, others: list[Half]) -> Half | None:
    return next((o for o in others if half.ids & o.ids and _could_pair(half, o)), None)


def _could_pair(half: Half, other: Half) -> bool:
    return not other.is_paired and (half.capture is None) != (other.capture is None)


def _with_request(record: Record, request: Detail | None) -> Record:
    if request is None or request is _GET or record.detail is None:
        return with_archived_method(record)
    detail = record.detail._replace(
        method=request.method, body=request.body, content_type=request.content_type
    )
    return record._replace(detail=detail)
