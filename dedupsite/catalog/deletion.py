"""Deleting a collection, which may hold millions of rows."""

from django.db import transaction
from django.db.models import Model

from dedupsite.catalog import sql
from dedupsite.catalog.models import (
    Collection,
    CollectionLock,
    Duplicate,
    Host,
    Keyspace,
    Record,
    Rejection,
    Repeat,
    Upload,
    Url,
)
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job

_ROWS_A_STEP = 10_000


def start_deletion(collection: Collection) -> None:
    """Hide the collection and free its name at once, and leave its rows to a job."""
    with transaction.atomic():
        # Waits for the import step in hand; later ones see the mark and stop.
        CollectionLock.objects.select_for_update().filter(pk=collection.pk).first()
        if not Collection.objects.live().filter(pk=collection.pk).update(name_digest=None):
            return
        for job in Job.objects.unfinished().filter(pk__in=collection.uploads.values("job")):
            cancel(job)
        enqueue("delete collection", collection.name, {"collection_id": collection.pk})


def delete_collection(lease: Lease, collection_id: int) -> None:
    collection = Collection.objects.filter(pk=collection_id).first()
    if collection is None:
        return
    # A record has a row of its own, and another for its verdict.
    lease.job.total = 2 * sum(upload.records for upload in collection.uploads.all())
    for derived in (Url, Duplicate, Repeat, Host):
        _empty(lease, derived, collection.keyspace_id)
    for stored in (Rejection, Record):
        _empty(lease, stored, collection_id)
    for upload in collection.uploads.all():
        upload.file.delete(save=False)
    with lease.step():
        Upload.objects.filter(collection=collection).delete()
        collection.delete()
        Keyspace.objects.filter(pk=collection.keyspace_id).delete()


def _empty(lease: Lease, model: type[Model], owner: int) -> None:
    deleted = _ROWS_A_STEP
    while deleted == _ROWS_A_STEP:
        with lease.step() as job:
            deleted = sql.delete_some(model, owner, _ROWS_A_STEP)
            job.done += deleted
