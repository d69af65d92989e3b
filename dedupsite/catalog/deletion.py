"""Deleting a collection or a keyspace, which may hold millions of rows."""

from dedupsite.catalog import signals
from dedupsite.catalog.exports.comparisons import comparisons_of
from dedupsite.catalog.exports.downloads import delete_export
from dedupsite.catalog.exports.maps import empty_maps, maps_of
from dedupsite.catalog.models import (
    BestSpelling,
    ChangedHost,
    Collection,
    CollectionLock,
    CrossSiteRedirect,
    Document,
    DocumentKey,
    Dropped,
    DroppedDocument,
    Duplicate,
    Forgotten,
    FoundTrap,
    Host,
    HostCounts,
    Keyspace,
    Pair,
    Printed,
    Record,
    RecordDetail,
    Rejection,
    Repeat,
    Response,
    Route,
    SavedPair,
    TakenFile,
    Text,
    Upload,
    Url,
    UrlVerdict,
)
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job, Schedule
from dedupsite.jobs.pruning import empty


def start_deletion(collection: Collection) -> None:
    """Hide the collection and free its name at once, and leave its rows to a job."""
    with short_transaction():
        # Waits for the import step in hand; later ones see the mark and stop.
        CollectionLock.objects.select_for_update().filter(pk=collection.pk).first()
        if not Collection.objects.live().filter(pk=collection.pk).update(name_digest=None):
            return
        schedules = Schedule.objects.filter(collection_id=collection.pk)
        jobs = [
            *schedules.values_list("job", flat=True),
            *collection.uploads.values_list("job", flat=True),
            *collection.exports.values_list("job", flat=True),
            *comparisons_of(collection.uploads.all()).values_list("job", flat=True),
            *maps_of(collection.uploads.all()).values_list("job", flat=True),
            collection.rekey_job_id,
        ]
        for job in Job.objects.unfinished():
            if job.pk in jobs:
                cancel(job)
        schedules.delete()
        signals.collection_hidden.send(Collection, collection=collection)
        enqueue("delete collection", collection.name, {"collection_id": collection.pk})


def delete_collection(lease: Lease, collection_id: int) -> None:
    collection = Collection.objects.filter(pk=collection_id).first()
    if collection is None:
        return
    # A record has a row of its own, and another for what became of it.
    lease.job.total = 2 * sum(upload.records for upload in collection.uploads.all())
    signals.deleting_collection.send(Collection, collection=collection, lease=lease)
    keyspaces = list(filter(None, (collection.keyspace_id, collection.next_keyspace_id)))
    for keyspace_id in keyspaces:
        _empty_keyspace(lease, keyspace_id)
    details = (Rejection, Response, Document, Text, RecordDetail)
    for stored in (Pair, Forgotten, Printed, *details, Record, TakenFile):
        empty(lease, stored, collection_id)
    empty_maps(lease, collection.uploads.all())
    for upload in collection.uploads.all():
        upload.file.delete(save=False)
    for export in collection.exports.all():
        delete_export(export)
    with lease.step():
        Upload.objects.filter(collection=collection).delete()
        collection.delete()
        Keyspace.objects.filter(pk__in=keyspaces).delete()


def delete_keyspace(lease: Lease, keyspace_id: int) -> None:
    """Delete a keyspace that no collection points at any more."""
    _empty_keyspace(lease, keyspace_id)
    with lease.step():
        Keyspace.objects.filter(pk=keyspace_id).delete()


def _empty_keyspace(lease: Lease, keyspace_id: int) -> None:
    analysis = (
        UrlVerdict,
        BestSpelling,
        Route,
        CrossSiteRedirect,
        ChangedHost,
        FoundTrap,
        HostCounts,
    )
    for derived in (Url, Dropped, DroppedDocument, DocumentKey, Duplicate, Repeat, Host, *analysis):
        empty(lease, derived, keyspace_id)
    empty(lease, SavedPair, keyspace_id)
