"""WARC files: a record for each capture.

warcio's iterator would pass a truncated file as a shorter one, and read lines of any length.
"""

import io
import re
from collections.abc import Iterator
from typing import Any

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import ChunkFile
from dedupsite.readers.fields.headers import Headers, read_headers
from dedupsite.readers.fields.urls import is_full_url
from dedupsite.readers.formats.warc_requests import Half, ids_in, paired_captures, request_in
from dedupsite.readers.formats.warc_responses import MAX_BLOCK_BYTES, read_block
from dedupsite.readers.formats.warc_runs import Capture, record_size, with_records
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled
from filters.messages import Message, gettext_noop

_MAX_HEADER_BYTES = MIB
_MOST_OFF, _MOST_MISSING = 64 * 1024, 32  # How far a length may fall short, or pass the file's end.
_BEFORE_A_RECORD = re.compile(rb"\n(?=WARC/\d+\.\d+\r?\n)")
_USUAL_HEADER_BYTES = 2048
_USUAL_HEADERS = re.compile(rb"[\r\n]*+(WARC/.*+\n(?:\S.*+\n|(?!))*+)\r?\n")
_A_HEADER = re.compile(rb"(?i)WARC-(?:Type|Target-URI):")


class _Source(io.BufferedIOBase):
    """A file into which bytes can be put back."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._file, self._back = io.BufferedReader(ChunkFile(chunks)), io.BytesIO()

    def put_back(self, data: bytes) -> None:
        self._back = io.BytesIO(data + self._back.read())

    def read(self, size: Any = -1) -> bytes:
        data = self._back.read(size)
        return data + self._file.read(size - len(data))

    def readline(self, size: Any = -1) -> bytes:
        line = self._back.readline(size)
        return line if line.endswith(b"\n") else line + self._file.readline(size - len(line))


def read_warc(chunks: Iterator[bytes], part: Part) -> Iterator[Record]:
    part.found_encoding("utf-8")
    return sampled(paired_captures(_halves(_Source(chunks), part)), "url", part)


def _halves(file: _Source, part: Part) -> Iterator[Half]:
    found = False
    for entry, record in with_records(_entries(file), part):
        if isinstance(entry, str):
            part.warn(entry, "length")
            continue
        if record:
            found, entry.capture, entry.size = True, record, entry.size + record_size(record)
        yield entry
    if not found:
        raise NoRecords(gettext_noop("the WARC file holds no responses"))


def _entries(file: _Source) -> Iterator[tuple[Half | str, int, Capture | None]]:
    """Yield the requests, the captures and the warnings. Metadata and logs are none of these."""
    number = 0
    while headers := _next_headers(file, number + 1):
        number += 1
        block, warning = _block(file, headers.first("content-length"), number)
        if warning:
            yield warning, 0, None
        kind = headers.first("warc-type").lower()
        url, size = headers.first("warc-target-uri"), len(block)
        if url.startswith("<") and url.endswith(">"):
            url = url[1:-1]
        if kind == "request":
            yield Half(url, ids_in(headers), size, request=request_in(headers, block)), size, None
        elif kind in ("response", "revisit") or (
            kind in ("resource", "conversion") and is_full_url(url)
        ):
            yield Half(url, ids_in(headers), size), size, Capture(number, url, headers, block)


def _next_headers(file: _Source, number: int) -> Headers | None:
    start = file.read(_USUAL_HEADER_BYTES)
    usual = _USUAL_HEADERS.match(start)
    file.put_back(start[usual.end() :] if usual else start)
    return read_headers(usual[1].split(b"\n")) if usual else _headers_by_line(file, number)


def _headers_by_line(file: _Source, number: int) -> Headers | None:
    block = bytearray()
    while line := file.readline(_MAX_HEADER_BYTES):
        if block and not line.strip():
            return read_headers(io.BytesIO(block))
        block += line.lstrip() if not block else line
        if len(block) > _MAX_HEADER_BYTES or not b"WARC/".startswith(block[:5]):
            raise _damaged(number)
    if block:
        raise _cut_short()
    return None


def _block(file: _Source, length: str, number: int) -> tuple[bytes, str]:
    """Read a record's content. With a warning, its length is off, and it ends at the next."""
    if not length.isdecimal() or len(length) > 18:
        raise _damaged(number)
    block, end, missing = read_block(file, int(length))
    if missing and (
        missing > _MOST_MISSING or b"\r\n\r\n" not in end[:-4] or not end.endswith(b"\r\n\r\n")
    ):
        raise _cut_short()
    after = file.read(16)
    if not missing and b"WARC/".startswith(after.lstrip()[:5]):
        file.put_back(after)
        return block, ""
    around = end + after + file.read(_MOST_OFF)
    starts = [found.end() for found in _BEFORE_A_RECORD.finditer(around)]
    if len(around) < len(end) + _MOST_OFF and around.endswith(b"\n"):
        starts.append(len(around))
    start = min(starts, key=lambda at: abs(at - len(end)), default=None)
    # Only content may be passed over, and never a record whose first line is damaged.
    if start is None or _A_HEADER.search(around, len(end), start):
        raise _damaged(number + 1)
    file.put_back(around[start:])
    wrong = Message("record {number} has a wrong length; it was read up to the next", number=number)
    whole = block[: len(block) - len(end)] + around[:start].removesuffix(b"\r\n\r\n")
    return whole if len(block) <= MAX_BLOCK_BYTES else block, wrong


def _damaged(number: int) -> InputError:
    return InputError(Message("the WARC file is damaged at record {number}", number=number))


def _cut_short() -> InputError:
    return InputError(gettext_noop("the WARC file is cut short"))
