"""Receives a browser's upload without letting it fill the disk."""

from contextlib import suppress
from io import BytesIO
from typing import Any, NoReturn

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.http.multipartparser import MultiPartParser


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


class _Lost(BytesIO):
    def __init__(self, error: OSError) -> None:
        self._error = error

    def _fail(self, *_: Any) -> NoReturn:
        raise self._error

    read = seek = _fail
