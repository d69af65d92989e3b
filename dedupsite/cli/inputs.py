"""The files that a command reads and writes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import IO

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.terminal import progress_bar, say
from dedupsite.readers import Batch, InputError, Reading, ReadOptions, read_batches


def name_of(path: str) -> str:
    return "stdin" if path == "-" else os.fsencode(path).decode(errors="replace")


def check_paths(paths: Sequence[str], output: str | None) -> None:
    """Fail before any work is done, so that a mistyped last name leaves no half result."""
    for path in paths:
        if path == "-":
            continue
        if os.path.isdir(path):
            raise CommandFailed(f"{name_of(path)}: this is a folder, not a file")
        os.stat(path)
        if output and os.path.exists(output) and os.path.samefile(path, output):
            raise CommandFailed(f"--report would overwrite the input {name_of(path)}")
    if output == "-":
        raise CommandFailed("--report needs a file: standard output carries the URLs")


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """Open an input, and put its name on any complaint about its content."""
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            yield file
    except InputError as error:
        raise CommandFailed(f"{name_of(path)}: {error}") from None


def batches_of(paths: Sequence[str], options: ReadOptions) -> Iterator[tuple[str, Batch]]:
    """Yield each file's batches with its name, showing progress and the reader's warnings."""
    for path in paths:
        name, reading = name_of(path), Reading()
        with opened(path) as file:
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            # A bar would be torn by URLs that are printed to the same terminal.
            with progress_bar(name, "B", bool(size) and not sys.stdout.isatty()) as advance:
                for batch in read_batches(file, options, reading):
                    yield name, batch
                    advance(file.tell() if size else 0, size)
        say_warnings(name, reading.warnings)


def say_warnings(name: str, warnings: Sequence[str]) -> None:
    for warning in warnings:
        say(f"{name}: {warning}")


@contextmanager
def report_file(path: str | None) -> Iterator[IO[str] | None]:
    """Open the report, leaving an earlier one whole if the command fails before it writes."""
    if path is None:
        yield None
        return
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "w", encoding="utf-8") as file:
        succeeded = False
        try:
            yield file
            succeeded = True
        finally:
            if os.path.isfile(path) and (succeeded or file.tell()):
                file.truncate()
