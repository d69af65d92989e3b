"""The files that a command reads."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import progress_bar, say
from dedupsite.readers import Batch, InputError, Reading, ReadOptions, read_batches, read_folder
from dedupsite.readers.options import DOCUMENT_ENDINGS

_LONG_BYTES = 2_000_000
_MANY_PAGES_BYTES = 500_000  # Even compressed, a smaller file seldom has hundreds of pages.


def name_of(path: str) -> str:
    return "stdin" if path == "-" else os.fsencode(path).decode(errors="replace")


@contextmanager
def naming(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise CommandFailed(f"{name_of(path)}: {error}") from None


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """Open an input, and put its name on any complaint about its content."""
    with naming(path), nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        yield file


def is_folder(path: str) -> bool:
    return path != "-" and os.path.isdir(path)


@contextmanager
def zipped_folder(path: str, scratch: str | Path) -> Iterator[IO[bytes]]:
    """Give a temporary zip file that reads as the folder does."""
    from zipfile import ZIP_DEFLATED, ZipFile

    from dedupsite.readers.containers.folders import folder_files
    from filters.temporary import temporary_file

    with naming(path), temporary_file(scratch) as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            for name, inner in folder_files(path):
                archive.write(inner, name)
        yield file


def are_long_lists(paths: Sequence[str]) -> bool:
    """Say whether reading them on a second core would pay. The result is the same either way."""
    if not all(map(os.path.isfile, paths)) or "-" in paths:
        return False
    if sum(map(os.path.getsize, paths)) < _LONG_BYTES:
        return False
    from dedupsite.dedup.forks import cores

    for path in paths:
        with open(path, "rb") as file:
            if b"http" not in file.read(8) and not path.endswith(".txt.gz"):
                return False
    return cores() > 1


def batches_of(
    paths: Sequence[str], options: ReadOptions, *, prose: bool = False, **wanted: bool
) -> Iterator[tuple[str, Batch]]:
    """Yield each file's or folder's batches with its name, showing progress and warnings.

    With `prose`, a .txt or .html file is one document, unless an option says otherwise.
    `wanted` is that of `read_batches`.
    """
    for path in paths:
        name, reading = name_of(path), Reading()
        if is_folder(path):
            with naming(path):
                yield from ((name, b) for b in read_folder(path, options, reading, **wanted))
        else:
            loose = prose and not options.format and not options.column
            loose = loose and path.lower().endswith(DOCUMENT_ENDINGS)
            chosen = replace(options, format="documents") if loose else options
            yield from ((name, batch) for batch in _file_batches(path, chosen, reading, wanted))
        say_warnings(name, reading.warnings)


def _file_batches(
    path: str, options: ReadOptions, reading: Reading, wanted: dict[str, bool]
) -> Iterator[Batch]:
    name = name_of(path)
    with opened(path) as file:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        # A bar would be torn by URLs that are printed to the same terminal.
        with progress_bar(name, "B", bool(size) and not sys.stdout.isatty()) as advance:
            batches = read_batches(file, options, reading, name=name, **wanted)
            if wanted.get("responses") and size >= _MANY_PAGES_BYTES:
                batches = _on_several_cores(batches, path, options, wanted)
            for batch in batches:
                yield batch
                advance(file.tell() if size else 0, size)


def _on_several_cores(
    batches: Iterator[Batch], path: str, options: ReadOptions, wanted: dict[str, bool]
) -> Iterator[Batch]:
    from dedupsite.dedup.forks import cores
    from dedupsite.dedup.pages_ahead import MAX_HELPERS, with_helpers

    def read_again() -> Iterator[Batch]:
        with open(path, "rb") as file:
            yield from read_batches(file, options, None, name=name_of(path), **wanted)

    # On macOS, a descriptor that is opened again shares its position. With texts, which take
    # longer than outlines, every helper would extract them all.
    is_descriptor = path == "-" or os.path.realpath(path).startswith("/dev/fd/")
    if is_descriptor or wanted.get("texts", True) or cores() == 1:
        return batches
    return with_helpers(batches, read_again, min(cores() - 1, MAX_HELPERS))


def say_warnings(name: str, warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"{name}: {warning}")


@contextmanager
def stored_copy(path: str, scratch: Path, most_bytes: int) -> Iterator[IO[bytes]]:
    """Give the input as a file that can be read twice. A pipe is read to just past `most_bytes`."""
    with zipped_folder(path, scratch) if is_folder(path) else opened(path) as source:
        if path != "-" and source.seekable():
            yield source
            return
        from filters.temporary import temporary_file

        with temporary_file(scratch) as copy:
            while copy.tell() <= most_bytes and (chunk := source.read(1 << 20)):
                copy.write(chunk)
            yield copy
