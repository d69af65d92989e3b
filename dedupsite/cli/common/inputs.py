"""The files that a command reads."""

import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import progress_bar, say
from dedupsite.readers import Batch, InputError, Reading, ReadOptions, read_batches, read_folder
from dedupsite.readers.options import DOCUMENT_ENDINGS

if TYPE_CHECKING:
    from dedupsite.dedup.parallel.capture_helpers import ForkedHelpers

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
    from dedupsite.dedup.parallel.forks import cores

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
    # A bar would be torn by URLs printed to the same terminal. Those with responses come after it.
    shown = sys.stderr.isatty() and (wanted.get("responses") or not sys.stdout.isatty())
    sizes = [_size_of(path) for path in paths] if shown else [None]
    total = 0 if None in sizes else sum(filter(None, sizes))
    label = name_of(paths[0]) if len(paths) == 1 else f"{len(paths):,} inputs"
    with progress_bar(label, "B", shown) as advance, _helpers_for(wanted) as helpers:
        reader = _Reader(helpers, wanted)
        for path in paths:
            name, reading = name_of(path), Reading()
            loose = prose and not options.format and not options.column and not is_folder(path)
            loose = loose and path.lower().endswith(DOCUMENT_ENDINGS)
            chosen = replace(options, format="documents") if loose else options
            for batch in reader.batches(path, chosen, reading):
                yield name, batch
                advance(reader.bytes_read, total)
            say_warnings(name, reading.warnings)


def _helpers_for(wanted: dict[str, bool]) -> AbstractContextManager["ForkedHelpers | None"]:
    if not (wanted.get("responses") or wanted.get("texts", True)):  # No page is parsed.
        return nullcontext()
    from dedupsite.dedup.parallel.capture_helpers import ForkedHelpers
    from dedupsite.dedup.parallel.forks import cores

    return ForkedHelpers(cores() - 1) if cores() > 1 else nullcontext()


def _size_of(path: str) -> int | None:
    """Return None for a pipe, and for what cannot be read, which its reader will report."""
    with suppress(OSError, ValueError):
        if is_folder(path):
            from dedupsite.readers.containers.folders import folder_files

            return sum(os.path.getsize(inner) for _, inner in folder_files(path))
        found = os.stat(sys.stdin.fileno() if path == "-" and sys.stdin else path)
        return found.st_size if stat.S_ISREG(found.st_mode) else None
    return None


class _Reader:
    """Reads one input after another on all cores, and counts their bytes."""

    def __init__(self, helpers: "ForkedHelpers | None", wanted: dict[str, Any]) -> None:
        self._helpers, self._wanted = helpers, wanted
        self.bytes_read = 0

    def batches(self, path: str, options: ReadOptions, reading: Reading) -> Iterator[Batch]:
        batches = self._read(path, options, reading)
        # With texts, which take longer than outlines, every helper would extract them all.
        if (
            not self._helpers
            or self._wanted.get("texts", True)
            or not self._wanted.get("responses")
        ):
            return batches
        # On macOS, a descriptor that is opened again shares its position.
        is_descriptor = path == "-" or os.path.realpath(path).startswith("/dev/fd/")
        if is_descriptor or (_size_of(path) or 0) < _MANY_PAGES_BYTES:
            return batches
        from dedupsite.dedup.parallel.forks import cores
        from dedupsite.dedup.parallel.pages_ahead import MAX_HELPERS, with_helpers

        def read_again() -> Iterator[Batch]:
            return _Reader(None, self._wanted)._read(path, options, Reading())

        return with_helpers(batches, read_again, min(cores() - 1, MAX_HELPERS))

    def _read(self, path: str, options: ReadOptions, reading: Reading) -> Iterator[Batch]:
        given: dict[str, Any] = self._wanted | {"helpers": self._helpers}
        if is_folder(path):
            with naming(path):
                yield from read_folder(path, options, reading, on_read=self._count, **given)
            return
        with opened(path) as file:
            before, seekable = self.bytes_read, file.seekable()
            source = file if seekable else cast(IO[bytes], _CountedPipe(file, self._count))
            for batch in read_batches(source, options, reading, name=name_of(path), **given):
                if seekable:
                    self.bytes_read = before + file.tell()
                yield batch

    def _count(self, size: int) -> None:
        self.bytes_read += size


class _CountedPipe:
    def __init__(self, pipe: Any, on_read: Callable[[int], None]) -> None:
        self._pipe, self._on_read = pipe, on_read

    def read(self, size: int) -> bytes:
        """Return what has come so far."""
        chunk: bytes = self._pipe.read1(size)
        self._on_read(len(chunk))
        return chunk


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
