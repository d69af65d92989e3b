"""Unwraps a file, and reads the JSON Lines, JSON, CSV, XLSX or Parquet in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import IO

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import file_chunks, is_seekable, peek
from dedupsite.readers.containers.compression import compression_of, unpacked
from dedupsite.readers.containers.folders import folder_files, path_chunks
from dedupsite.readers.containers.tar import tar_files
from dedupsite.readers.containers.zip import is_workbook, member_chunks, members, opened_zip
from dedupsite.readers.detect.encoding import decoded, marked_encoding
from dedupsite.readers.detect.format import (
    ZIP,
    check_readable,
    is_tar,
    structured_format,
    wrong_format,
)
from dedupsite.readers.formats import format_by_signature
from dedupsite.readers.limits import HEAD_CHARS, HEAD_LINES, MAX_LAYERS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.storable import one_line
from dedupsite.readers.whole.batch import Records
from dedupsite.readers.whole.json import COMMENTS, read_json, read_json_lines
from dedupsite.readers.whole.tables import read_csv

WHOLE_FORMATS = ("jsonl", "json", "csv", "xlsx", "parquet")
Reader = Callable[[Part], Iterator[Records]]


def read_whole_file(file: IO[bytes], fields: Sequence[str], part: Part) -> Iterator[Records]:
    """`fields` are those that the caller will look at. They tell a table's header from a title."""
    seekable = is_seekable(file)
    return _read(file_chunks(file), fields, 0, part, file if seekable else None, not seekable)


def read_whole_folder(path: str, fields: Sequence[str], part: Part) -> Iterator[Records]:
    files = ((name, path_chunks(inner)) for name, inner in folder_files(path))
    return _read_members(files, fields, 0, part)


def _read(
    chunks: Iterator[bytes],
    fields: Sequence[str],
    layers: int,
    part: Part,
    file: IO[bytes] | None = None,
    live: bool = False,
) -> Iterator[Records]:
    if layers > MAX_LAYERS:
        raise InputError(f"the file is packed more than {MAX_LAYERS} times over")
    head, chunks = peek(chunks, live)
    if compression := compression_of(head):
        yield from _read(unpacked(chunks, compression, part.allowance), fields, layers + 1, part)
    elif head.startswith(ZIP):
        with opened_zip(file, chunks, part.allowance) as archive:
            if is_workbook(archive):
                from dedupsite.readers.whole.xlsx import sheet_readers

                _check_format("xlsx", part)
                with sheet_readers(archive, fields, part) as sheets:
                    yield from _read_parts(sheets, part)
            else:
                listed = members(archive).items()
                files = ((name, member_chunks(archive, m, part.allowance)) for name, m in listed)
                yield from _read_members(files, fields, layers + 1, part)
    elif is_tar(head):
        with tar_files(file, chunks, part) as packed:
            yield from _read_members(packed, fields, layers + 1, part)
    elif evident := format_by_signature(head):
        from dedupsite.readers.whole.parquet import read_parquet

        _check_format(evident, part)
        yield from read_parquet(file, chunks, fields, part)
    else:
        check_readable(head)
        has_mark = bool(marked_encoding(head)[1])
        yield from _read_text(decoded(head, chunks, part, live), fields, part, live, has_mark)


def _read_members(
    files: Iterable[tuple[str, Iterator[bytes]]], fields: Sequence[str], layers: int, whole: Part
) -> Iterator[Records]:
    readers = ((name, partial(_read, chunks, fields, layers)) for name, chunks in files)
    return _read_parts(readers, whole)


def _read_parts(readers: Iterable[tuple[str, Reader]], whole: Part) -> Iterator[Records]:
    """A member or a sheet that has no records, or is another table, is only warned about."""
    found, first_cause = False, ""
    for name, read in readers:
        label = one_line("/".join(filter(None, [whole.name, name])), 4096)[-255:]
        part = replace(whole, name=label, _warned=set())
        try:
            for records in read(part):
                found = True
                yield records
        except NoRecords as error:
            first_cause = first_cause or f"{one_line(name)}: {error}".removeprefix(": ")
            part.warn(f"passed over: {error}")
        except InputError as error:
            raise InputError(f"{one_line(name)}: {error}".removeprefix(": ")) from None
    if not found:
        raise NoRecords(first_cause or "it holds no files")


def _read_text(
    chunks: Iterator[str], fields: Sequence[str], part: Part, live: bool, has_mark: bool
) -> Iterator[Records]:
    head = ""
    for chunk in chunks:
        head += chunk
        if len(head) >= HEAD_CHARS or (live and head.startswith("{") and "}\n" in head):
            break
    chunks = chain([head], chunks)
    trimmed = (line.strip("\ufeff \t\r") for line in head.replace("\r", "\n").split("\n"))
    lines = list(islice((x for x in trimmed if x and not x.startswith(COMMENTS)), HEAD_LINES))
    if not head.strip():
        raise NoRecords("the file is empty")
    evident = (structured_format(lines) if lines and lines[0][0] != '"' else None) or "csv"
    if lines and lines[0][0] == "{" and (lines[0][-1] == "}" or len(lines) == 1):
        evident = "jsonl"
    kind = part.options.format or evident
    if kind in ("xlsx", "parquet"):
        raise wrong_format(kind, evident)
    _check_format(kind, part)
    if kind == "csv":
        return read_csv(head, lines, chunks, fields, part, has_mark)
    return read_json(chunks, part) if kind == "json" else read_json_lines(chunks, fields, part)


def _check_format(evident: str, part: Part) -> None:
    if evident not in WHOLE_FORMATS:
        raise NoRecords(
            f"it looks like {evident}, and fields are read only from JSON Lines, JSON, CSV, XLSX "
            "and Parquet"
        )
    if part.options.format not in (None, evident):
        raise wrong_format(part.options.format or "", evident)
