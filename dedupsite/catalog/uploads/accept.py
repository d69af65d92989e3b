"""Accepts a file as an upload, and queues its import."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.db import Error, transaction
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, Upload
from dedupsite.jobs.control import enqueue
from dedupsite.readers import Batch, InputError, Reading, ReadOptions, read_batches


def too_large() -> str:
    limit = filesizeformat(settings.MAX_UPLOAD_BYTES).replace("\xa0", " ")
    return _("the file is over the upload limit of %s (DEDUPSITE_MAX_UPLOAD_BYTES)") % limit


def check_file(file: File, options: ReadOptions) -> None:
    """Raise InputError if the file is too large, or unusable from its very start."""
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise InputError(too_large())
    first_batches(file, options, Reading(), 1)


def first_batches(file: File, options: ReadOptions, reading: Reading, records: int) -> list[Batch]:
    """Read no more of the file than it takes to get that many records."""
    file.seek(0)
    batches: list[Batch] = []
    for batch in read_batches(file, options, reading):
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
) -> Upload:
    """Store the file and queue its import. Nothing is kept on failure."""
    with stored_upload(collection, file, name) as upload, transaction.atomic():
        upload.user, upload.options = user, asdict(options or ReadOptions())
        upload.save()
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
