"""Receives a browser's upload without letting it fill the disk."""

import re
import time
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http.multipartparser import MultiPartParser

_is_part = re.compile(r"tmp\w{8}\.upload(\..*)?").fullmatch  # As Django names a file in hand.
_ABANDONED_SECONDS = 24 * 3600


class LimitedUploadHandler(TemporaryFileUploadHandler):
    """Discards the bytes past the limit. The file still has its true size, and so is refused.

    It also reads on after the disk has failed, since a client that is cut off sees no answer.
    The error is raised when the view uses the file.
    """

    _error: OSError | None = None
    _parsing = False

    def handle_raw_input(self, input_data: Any, META: Any, *_: Any, **__: Any) -> Any:
        """Parse from here, since Django leaves the file in hand on the disk when reading fails."""
        if self._parsing:
            return None
        self._parsing = True
        _delete_abandoned_parts()
        try:
            return MultiPartParser(META, input_data, [self]).parse()
        except BaseException:
            self.upload_interrupted()
            raise

    def new_file(self, *arguments: Any, **options: Any) -> None:
        self._error = None
        try:
            super().new_file(*arguments, **options)
        except OSError as error:
            self._error = error

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if start <= settings.MAX_UPLOAD_BYTES and not self._error:
            try:
                super().receive_data_chunk(raw_data, start)
                self.file.flush()
            except OSError as error:
                self._error = error
                with suppress(OSError):
                    self.file.close()

    def file_complete(self, file_size: int) -> UploadedFile | None:
        if self._error:
            return UploadedFile(_Lost(self._error), self.file_name, size=file_size)
        return super().file_complete(file_size)


def _delete_abandoned_parts() -> None:
    """A web process that is killed cannot delete its own, and no worker sees this folder."""
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).glob("tmp*"):
        with suppress(OSError):
            if _is_part(path.name) and time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()


class _Lost(BytesIO):
    def __init__(self, error: OSError) -> None:
        self._error = error

    def _fail(self, *_: Any) -> NoReturn:
        raise self._error

    read = seek = _fail
