"""The file storage, and how a full disk shows."""

import errno
import os
from contextlib import suppress

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.db import OperationalError

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT}
_NO_ROOM_IN_DATABASE = {
    1021,
    1114,
    "database or disk is full",
}  # MySQL's codes, and SQLite's words.


class DurableStorage(FileSystemStorage):
    """A file is on the disk before a row can name it, and a failed save leaves no part behind.

    Names must be random, so that the part is nobody else's.
    """

    def _save(self, name: str, content: File) -> str:
        try:
            saved: str = super()._save(name, content)  # type: ignore[misc]
            _flush(self.path(saved))
        except BaseException:
            with suppress(OSError):
                self.delete(name)
            raise
        with suppress(OSError):  # Some network file systems cannot do it for a folder.
            _flush(os.path.dirname(self.path(saved)))
        return saved


def is_full_disk(error: Exception) -> bool:
    if isinstance(error, OperationalError):
        return bool(_NO_ROOM_IN_DATABASE.intersection(error.args[:1]))
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
