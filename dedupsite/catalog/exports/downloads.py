"""Exports that a job writes to the file storage."""

from contextlib import suppress
from pathlib import PurePath
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext_noop

from dedupsite.catalog.exports.readiness import (
    NotReady,
    Outdated,
    partial_uploads,
    unjudged_sites,
    wait_until_ready,
)
from dedupsite.catalog.exports.tables import Table, table_of
from dedupsite.catalog.exports.writers import check_fits, write_table
from dedupsite.catalog.models import Export
from dedupsite.catalog.models.exports import stored_name
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.execution import JobFailed, Postponed
from dedupsite.jobs.lease import Lease, LeaseLost
from dedupsite.jobs.models import Job
from dedupsite.writers import FORMATS
from filters.temporary import temporary_file

_PARTIAL = "partial"


def file_name(table: Table, format_name: str) -> str:
    upload = table.upload
    words = [PurePath(upload.name.removesuffix(".gz")).stem if upload else table.collection.name]
    words += [table.what, *["narrowed"] * bool(table.scope)]
    unjudged = table.needs_analysis and unjudged_sites(table.collection)
    stopped = any(not each.in_progress for each in partial_uploads(table.collection, upload))
    words += [_PARTIAL] if unjudged or stopped else []
    extension = "zip" if table.destination.is_zipped else FORMATS[format_name].extension
    return f"{'-'.join(words)}.{extension}"


def is_partial(export: Export) -> bool:
    """Say whether it lacks the rest of an upload that stopped midway, or a site's verdicts."""
    extensions = (FORMATS[export.format].extension, "zip")
    return export.name.endswith(tuple(f"-{_PARTIAL}.{each}" for each in extensions))


def opened_file(export: Export) -> File | None:
    """Return None if the file storage has lost the file, or its end."""
    with suppress(FileNotFoundError):
        if export.file.size == export.size:
            return default_storage.open(export.file.name)
    return None


def start_export(table: Table, format_name: str, user: User) -> Export:
    """The job waits for the work ahead of it. Raises NotReady if its upload is being taken out."""
    if table.upload and table.upload.withdrawing and table.upload.job and table.upload.in_progress:
        raise NotReady(table.upload.job)
    check_fits(table, format_name)
    with transaction.atomic():
        export = Export.objects.create(
            collection=table.collection,
            upload=table.upload,
            what=table.what,
            format=format_name,
            name=file_name(table, format_name),
            scope=table.scope,
            user=user,
        )
        export.job = enqueue("export", export.name, {"export_id": export.pk})
        export.save(update_fields=["job"])
    return export


def write_export(lease: Lease, export_id: int) -> None:
    """The export gets its file in one last step, so a part of one is never offered."""
    export = Export.objects.filter(pk=export_id, file="").first()
    if export is None:
        return
    _delete_unfinished_file(lease.job)
    table = table_of(export.collection, export.upload, export.what, export.scope)
    with temporary_file(settings.HOME) as draft:
        try:
            write_when_ready(lease, table, export.format, draft)
        except ExportFailed as error:
            raise JobFailed(str(error)) from None
        size, name = draft.tell(), stored_name(export, export.name)
        # The job names the file before it exists, so that what a dead worker leaves can be found.
        with lease.step(advances=False) as job:
            job.position = {"file": name}
        default_storage.save(name, File(draft))
    try:
        with lease.step() as job:
            if not Export.objects.filter(pk=export_id).update(
                file=name,
                size=size,
                name=file_name(table, export.format),
                note=table.note,
                summary=table.summary,
            ):
                raise JobFailed(gettext_noop("the export was deleted"))
            job.position = {}
    except (JobFailed, LeaseLost):
        # After any other error the commit may have gone through, and the file must stay.
        default_storage.delete(name)
        raise


def write_when_ready(lease: Lease, table: Table, format_name: str, file: IO[bytes]) -> None:
    """For a job. It waits for the work ahead of it, and starts again if the collection changes."""
    table.asked_at = lease.job.created_at
    table.progress = lambda done: lease.report(done, table.records)
    wait_until_ready(lease, table.collection, table.upload, table.needs_analysis)
    table.collection.keyspace.refresh_from_db()
    try:
        write_table(table, format_name, file)
    except (NotReady, Outdated):
        raise Postponed(gettext_noop("The collection has changed, so it starts again.")) from None


def _delete_unfinished_file(job: Job) -> None:
    if name := job.position.get("file"):
        default_storage.delete(name)


def delete_export(export: Export) -> None:
    if export.job:
        cancel(export.job)
        _delete_unfinished_file(export.job)
    export.refresh_from_db()
    export.file.delete(save=False)
    export.delete()
