"""Temporary files whose errors name their folder, and the variable that chooses it."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from filters.messages import Message


class TemporaryFolderError(OSError):
    def __str__(self) -> str:
        return str(self.strerror)


def temporary_file(home: str | Path | None = None) -> IO[bytes]:
    """Open a nameless file in the system's temporary folder, or else in the data folder `home`."""
    with naming_folder(home), tempfile.TemporaryFile(buffering=0, dir=home) as file:
        return io.BufferedRandom(_File(os.dup(file.fileno()), home))


@contextmanager
def naming_folder(home: str | Path | None) -> Iterator[None]:
    """For a block whose only files are temporary ones."""
    try:
        yield
    except TemporaryFolderError:
        raise
    except OSError as error:
        message = Message(
            "the temporary folder {folder} cannot be written: {cause}; "
            "make room there, or set {variable} to another folder",
            folder=home or tempfile.tempdir or os.environ.get("TMPDIR") or "/tmp",
            cause=error.strerror,
            variable="DEDUPSITE_HOME" if home else "TMPDIR",
        )
        raise TemporaryFolderError(error.errno, message) from None


class _File(io.FileIO):
    def __init__(self, descriptor: int, home: str | Path | None) -> None:
        super().__init__(descriptor, "r+")
        self._home = home

    def write(self, data: Any) -> int:
        with naming_folder(self._home):
            return super().write(data)
