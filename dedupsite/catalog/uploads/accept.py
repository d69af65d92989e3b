"""Accepts a file: its size while it arrives, its first records, then its upload and import job."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from django.db import Error, transaction
from django.http.multipartparser import MultiPartParser
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, UnprintedUpload, Upload
from dedupsite.jobs.control import enqueue
from dedupsite.readers import Batch, InputError, Reading, ReadOptions, read_batches

_is_part = re.compile(r"tmp\w{8}\.upload(\..*)?").fullmatch  # As Django names a file in hand.
_ABANDONED_SECONDS = 24 * 3600


def too_large() -> str:
    limit = filesizeformat(settings.MAX_UPLOAD_BYTES).replace("\xa0", " ")
    return _("the file is over the upload limit of %s (DEDUPSITE_MAX_UPLOAD_BYTES)") % limit


def check_file(file: File, options: ReadOptions) -> None:
    """Raise InputError if the file is too large, or unusable from its very start."""
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise InputError(too_large())
    first_batches(file, options, Reading(), 1, texts=False)


def first_batches(
    file: File, options: ReadOptions, reading: Reading, records: int, texts: bool = True
) -> list[Batch]:
    """Read no more of the file than it takes to get that many records."""
    file.seek(0)
    batches: list[Batch] = []
    for batch in read_batches(file, options, reading, texts=texts):
        batches.append(batch)
        if sum(map(len, batches)) >= records:
            break
    file.seek(0)
    return batches


def add_upload(
    collection: Collection,
    file: File,
    name: str,
    *,
    options: ReadOptions | None = None,
    user: User | None = None,
    wake_worker: bool = True,
    unprinted: bool = False,
) -> Upload:
    """Store the file and queue its import. Nothing is kept on failure."""
    with stored_upload(collection, file, name) as upload, transaction.atomic():
        upload.user, upload.options = user, asdict(options or ReadOptions())
        upload.save()
        if unprinted:
            UnprintedUpload.objects.create(upload=upload)
        queue_import(upload, wake_worker)
    return upload


@contextmanager
def stored_upload(collection: Collection, file: File, name: str) -> Iterator[Upload]:
    """Store the file, and give an unsaved upload. The file goes unless the block saves that."""
    name = re.sub("[\0-\x1f\ud800-\udfff]", "\ufffd", name)[-255:]
    upload = Upload(collection=collection, name=name, size=file.size, options=asdict(ReadOptions()))
    upload.file.save(name, file, save=False)
    try:
        yield upload
    finally:
        # If the database cannot say, the commit may have gone through, and the file must stay.
        with suppress(Error):
            if not Upload.objects.filter(pk=upload.pk, file=upload.file.name).exists():
                upload.file.delete(save=False)


def queue_import(upload: Upload, wake_worker: bool = True) -> None:
    """It runs after those that the collection accepted before it."""
    arguments, before = (
        {"upload_id": upload.pk},
        upload.collection.uploads.exclude(pk=upload.pk).jobs().last(),
    )
    upload.job = enqueue("import", upload.name, arguments, after=before, wake_worker=wake_worker)
    upload.save(update_fields=["job"])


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
