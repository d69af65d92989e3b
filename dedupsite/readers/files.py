"""Unwraps a file layer by layer, and hands each part to the reader for its content."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

from dedupsite.readers.batch import Batch, InputError
from dedupsite.readers.containers.chunks import file_chunks, is_seekable, peek
from dedupsite.readers.containers.compression import compression_of, unpacked
from dedupsite.readers.detect.encoding import decoded
from dedupsite.readers.detect.format import ZIP, check_readable, is_tar, read_text, wrong_format
from dedupsite.readers.formats import FORMATS, format_by_signature
from dedupsite.readers.limits import MAX_LAYERS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import batches
from filters.messages import Message, gettext_noop


def read_file(file: IO[bytes], part: Part, name: str) -> Iterator[Batch]:
    part.path = name
    seekable = is_seekable(file)
    return _read(file_chunks(file), 0, part, file if seekable else None, live=not seekable)


def read_files(
    files: Iterable[tuple[str, Iterator[bytes]]], whole: Part, kind: str, layers: int = 0
) -> Iterator[Batch]:
    """Read the named contents of an archive or a folder."""
    from dedupsite.readers.containers.members import read_members

    yield from read_members(files, lambda chunks, part: _read(chunks, layers, part), whole, kind)


def _read(
    chunks: Iterator[bytes],
    layers: int,
    part: Part,
    file: IO[bytes] | None = None,
    live: bool = False,
) -> Iterator[Batch]:
    """`file` is the chunks' source if it can seek. A `live` source may keep the reader waiting."""
    if layers > MAX_LAYERS:
        raise InputError(
            Message("the file is packed more than {limit} times over", limit=MAX_LAYERS)
        )
    head, chunks = peek(chunks, live)
    if compression := compression_of(head):
        yield from _read(unpacked(chunks, compression, part.allowance), layers + 1, part)
    elif head.startswith(ZIP):
        yield from _read_zip(chunks, layers, part, file)
    elif is_tar(head):
        from dedupsite.readers.containers.tar import tar_files

        with tar_files(file, chunks, part) as files:
            yield from _read_archive(files, layers, part)
    else:
        empty = True
        for batch in _read_content(head, chunks, part, live):
            empty = False
            yield batch
        if empty:
            raise NoRecords(
                gettext_noop("the file is empty, or holds only blank lines and comments")
            )


def _read_zip(
    chunks: Iterator[bytes], layers: int, part: Part, file: IO[bytes] | None
) -> Iterator[Batch]:
    from dedupsite.readers.containers.zip import is_workbook, member_chunks, members, opened_zip

    with opened_zip(file, chunks, part.allowance) as archive:
        if is_workbook(archive):
            from dedupsite.readers.formats.xlsx import read_workbook

            if part.options.format not in (None, "xlsx"):
                raise wrong_format(part.options.format or "", "xlsx")
            yield from read_workbook(archive, part)
        else:
            files = (
                (name, member_chunks(archive, member, part.allowance))
                for name, member in members(archive).items()
            )
            yield from _read_archive(files, layers, part)


def _read_archive(
    files: Iterable[tuple[str, Iterator[bytes]]], layers: int, part: Part
) -> Iterator[Batch]:
    if not part.one_of_several:  # Ids are paths within the archive.
        part = replace(part, path="")
    return read_files(files, part, gettext_noop("member of the archive"), layers + 1)


def _read_content(head: bytes, chunks: Iterator[bytes], part: Part, live: bool) -> Iterator[Batch]:
    named = part.options.format
    if evident := format_by_signature(head):
        if named not in (None, evident):
            raise wrong_format(named or "", evident)
        part.found_format(evident)
        return batches(FORMATS[evident].read(chunks, part), part)
    check_readable(head)
    if named and (named == "xlsx" or FORMATS[named].signature):
        raise wrong_format(named)
    if named == "documents":
        from dedupsite.readers.containers.members import read_document

        return read_document(head, chunks, part)
    return read_text(decoded(head, chunks, part, live), part, live)
