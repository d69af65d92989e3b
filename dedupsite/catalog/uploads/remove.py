"""Takes an upload out of its collection, for good or in order to read it again."""

from dataclasses import asdict
from typing import Any

from dedupsite.catalog import signals
from dedupsite.catalog.collections import lock_collection, take_turn
from dedupsite.catalog.exports.comparisons import comparisons_of, delete_comparisons
from dedupsite.catalog.exports.downloads import delete_export
from dedupsite.catalog.exports.maps import empty_maps
from dedupsite.catalog.models import Upload
from dedupsite.catalog.records.erase import erase_records
from dedupsite.catalog.uploads.accept import queue_import
from dedupsite.catalog.uploads.saved_pairs import save_pairs
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from dedupsite.readers import ReadOptions

_RECORDS_A_STEP = 3000


def start_withdrawal(
    upload: Upload,
    then_read: ReadOptions | None = None,
    wake_worker: bool = True,
    replaced: bool = False,
) -> Job | None:
    """Stop any import and queue the withdrawal. Returns None if one is under way already.

    If it is read again, or `replaced` by the next upload, its decisions pass to the new records.
    """
    with short_transaction():
        lock_collection(upload.collection_id)
        fresh = Upload.objects.filter(pk=upload.pk).first()
        if fresh is None or (fresh.withdrawing and fresh.in_progress):
            return None
        if fresh.job:
            cancel(fresh.job)
        arguments = {"upload_id": upload.pk, "then_read": then_read and asdict(then_read)}
        arguments |= {"replaced": True} if replaced else {}
        fresh.job = enqueue("withdraw upload", upload.name, arguments, wake_worker=wake_worker)
        fresh.withdrawing, fresh.finished_at = True, None
        fresh.save(update_fields=["job", "withdrawing", "finished_at"])
        return fresh.job


def withdraw_upload(
    lease: Lease, upload_id: int, then_read: dict[str, Any] | None, replaced: bool = False
) -> None:
    """Work from the last record back, so that after each step the file seems to end there."""
    upload = Upload.objects.filter(pk=upload_id, job=lease.job).first()
    if upload is None:
        return
    lease.job.total = lease.job.done + upload.records
    empty_maps(lease, [upload])
    while span := upload.spans.order_by("last_place").last():
        with lease.step() as job:
            collection = take_turn(upload.collection_id).collection
            first = max(span.first_place, span.last_place - _RECORDS_A_STEP + 1)
            if replaced or then_read is not None:
                save_pairs(collection, first, span.last_place)
            erase_records(collection, upload_id, first, span.last_place)
            job.done += span.last_place - first + 1
            span.last_place = first - 1
            if first > span.first_place:
                span.save()
            else:
                span.delete()
    # Files first: a crash then leaves rows to finish with, not files that nothing points at.
    for export in upload.exports.all():
        delete_export(export)
    if then_read is None:
        upload.file.delete(save=False)
    with lease.step():
        collection = lock_collection(upload.collection_id).collection
        signals.keys_changed.send(Upload, collection=collection)
        upload.exports.all().delete()
        delete_comparisons(comparisons_of([upload]))
        if then_read is None:
            upload.delete()
        else:
            Upload.objects.filter(pk=upload_id).update(
                options=then_read, reading={}, notes={}, withdrawing=False
            )
            queue_import(upload)
