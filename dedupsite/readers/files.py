"""Unwraps a file layer by layer, and hands each part to the reader for its content."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from dedupsite.readers.batch import Batch, InputError
from dedupsite.readers.decoding import decoded
from dedupsite.readers.limits import MAX_LAYERS
from dedupsite.readers.parts import NoRecords, Part, read_parts
from dedupsite.readers.records import batches
from dedupsite.readers.streams import compression_of, file_chunks, is_seekable, peek, unpacked
from dedupsite.readers.texts import read_text, wrong_format

_ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
_UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file: save it as XLSX or CSV",
    rb"%PDF-": "a PDF document: save its URLs as text",
    rb"\{\\rtf": "a rich text document: save it as plain text",
    rb"PAR1[\x00-\x1f]|SQLite format 3": "a binary database: export it as CSV",
}
# These may well hold URLs, so they are never just passed over.
_OTHER_ARCHIVES = {
    rb"(?s).{257}ustar[\x00 ]": "tar",
    rb"7z\xbc\xaf": "7z",
    rb"Rar!\x1a": "RAR",
}


def read_file(file: IO[bytes], part: Part) -> Iterator[Batch]:
    seekable = is_seekable(file)
    return _read(file_chunks(file), 0, part, file if seekable else None, live=not seekable)


def _read(
    chunks: Iterator[bytes],
    layers: int,
    part: Part,
    file: IO[bytes] | None = None,
    live: bool = False,
) -> Iterator[Batch]:
    """`file` is the chunks' source if it can seek. A `live` source may keep the reader waiting."""
    if layers > MAX_LAYERS:
        raise InputError(f"the file is packed more than {MAX_LAYERS} times over")
    head, chunks = peek(chunks, live)
    if compression := compression_of(head):
        yield from _read(unpacked(chunks, compression, part.allowance), layers + 1, part)
    elif head.startswith(_ZIP):
        yield from _read_zip(chunks, layers, part, file)
    else:
        empty = True
        for batch in _read_content(head, chunks, part, live):
            empty = False
            yield batch
        if empty:
            raise NoRecords("the file is empty, or holds only blank lines and comments")


def _read_zip(
    chunks: Iterator[bytes], layers: int, part: Part, file: IO[bytes] | None
) -> Iterator[Batch]:
    from dedupsite.readers.archives import is_workbook, member_chunks, members, opened_zip

    with opened_zip(file, chunks, part.allowance) as archive:
        if is_workbook(archive):
            from dedupsite.readers.workbooks import read_workbook

            if part.options.format not in (None, "xlsx"):
                raise wrong_format(part.options.format or "", "xlsx")
            yield from read_workbook(archive, part)
        else:
            readers = [
                (name, partial(_read, member_chunks(archive, member, part.allowance), layers + 1))
                for name, member in members(archive).items()
            ]
            yield from read_parts(part, readers, "member of the archive")


def _read_content(head: bytes, chunks: Iterator[bytes], part: Part, live: bool) -> Iterator[Batch]:
    for start, name in _OTHER_ARCHIVES.items():
        if re.match(start, head):
            raise InputError(f"this is a {name} archive: unpack it, or pack its files as zip")
    for start, advice in _UNREADABLE.items():
        if re.match(start, head):
            raise NoRecords(f"this is {advice}")
    named = part.options.format
    if re.match(rb"\s*WARC/\d", head):
        from dedupsite.readers.warc import read_warc

        if named not in (None, "warc"):
            raise wrong_format(named or "", "warc")
        return batches(read_warc(chunks, part), part)
    if named in ("warc", "xlsx"):
        raise wrong_format(named or "")
    return read_text(decoded(head, chunks, part, live), part, live)
