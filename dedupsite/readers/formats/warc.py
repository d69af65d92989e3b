"""WARC files: a record for each capture."""

import io
from collections.abc import Iterator
from typing import Any

from warcio.statusandheaders import StatusAndHeadersParser, StatusAndHeadersParserException

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, ChunkFile
from dedupsite.readers.fields.urls import is_full_url
from dedupsite.readers.formats.warc_responses import MAX_BLOCK_BYTES, capture_record
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled
from filters.messages import Message, gettext_noop

# warcio's own iterator passes a truncated file as a shorter one and reads lines of any length,
# so only its header parser is used.
_WARC_HEADERS = StatusAndHeadersParser(["WARC/"])
_MAX_HEADER_BYTES = MIB


def read_warc(chunks: Iterator[bytes], part: Part) -> Iterator[Record]:
    part.found_encoding("utf-8")
    return sampled(_captures(io.BufferedReader(ChunkFile(chunks)), part), "url", part)


def _captures(file: io.BufferedIOBase, part: Part) -> Iterator[Record]:
    """Requests, metadata and the crawler's own logs are about a capture, and are not one."""
    number, found = 0, False
    while headers := _next_headers(file, number + 1):
        number += 1
        block = _pass_block(file, headers.get_header("Content-Length") or "", number)
        kind = (headers.get_header("WARC-Type") or "").lower()
        url = headers.get_header("WARC-Target-URI") or ""
        if url.startswith("<") and url.endswith(">"):
            url = url[1:-1]
        if kind in ("response", "revisit") or (
            kind in ("resource", "conversion") and is_full_url(url)
        ):
            found = True
            yield capture_record(number, url, headers, block, part)
    if not found:
        raise NoRecords(gettext_noop("the WARC file holds no responses"))


def _next_headers(file: io.BufferedIOBase, number: int) -> Any:
    block = bytearray()
    while line := file.readline(_MAX_HEADER_BYTES):
        if block and not line.strip():
            try:
                return _WARC_HEADERS.parse(io.BytesIO(block))
            except (StatusAndHeadersParserException, EOFError):
                raise _damaged(number) from None
        block += line.lstrip() if not block else line
        if len(block) > _MAX_HEADER_BYTES or not b"WARC/".startswith(block[:5]):
            raise _damaged(number)
    if block:
        raise _cut_short()
    return None


def _pass_block(file: io.BufferedIOBase, length: str, number: int) -> bytes:
    """Read to the end of a record's content, and return as much as a document could need."""
    if not length.isdecimal() or len(length) > 18:
        raise _damaged(number)
    start = file.read(min(int(length), MAX_BLOCK_BYTES + 1))
    left = int(length) - len(start)
    while left:
        if not (chunk := file.read(min(left, CHUNK_BYTES))):
            raise _cut_short()
        left -= len(chunk)
    return start


def _damaged(number: int) -> InputError:
    return InputError(Message("the WARC file is damaged at record {number}", number=number))


def _cut_short() -> InputError:
    return InputError(gettext_noop("the WARC file is cut short"))
