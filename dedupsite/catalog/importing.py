"""The import job: from an upload's file to committed rows, a batch at a time."""

from collections.abc import Iterator
from typing import IO, NamedTuple

from django.db.models import F
from django.db.models.functions import Now

from dedupsite.catalog import sql
from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Span, Upload
from dedupsite.catalog.readahead import read_ahead
from dedupsite.catalog.verdicts import hosts_of, store_verdicts
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.readers import InputError, read_batches
from dedupsite.readers.keys import KeyedBatch, key_batch
from filters.canonical import RULES_VERSION


class _Parsed(NamedTuple):
    keyed: KeyedBatch
    hosts: list[str]
    bytes_read: int


def import_upload(lease: Lease, upload_id: int) -> None:
    """Store every record of the upload exactly once, however often the job is interrupted."""
    upload = Upload.objects.select_related("collection__keyspace").filter(pk=upload_id).first()
    if upload is None:
        raise JobFailed("the upload was deleted")
    if upload.collection.keyspace.rules_version != RULES_VERSION:
        raise JobFailed("a newer version of dedupsite made this collection; upgrade this worker")
    try:
        with upload.file.open("rb") as file, read_ahead(_parse(file, upload.records)) as batches:
            for parsed in batches:
                with lease.step() as job:
                    _store(upload, parsed)
                    job.done, job.total = parsed.bytes_read, upload.size
    except InputError as error:
        raise JobFailed(str(error)) from None
    except FileNotFoundError:
        raise JobFailed("this worker cannot find the uploaded file in the file storage") from None
    with lease.step():
        Upload.objects.filter(pk=upload_id).update(finished_at=Now())


def _parse(file: IO[bytes], skip: int) -> Iterator[_Parsed]:
    for batch in read_batches(file):
        if skip < len(batch):
            keyed = key_batch(batch.after(skip) if skip else batch)
            yield _Parsed(keyed, hosts_of(keyed), file.tell())
        skip = max(0, skip - len(batch))


def _store(upload: Upload, parsed: _Parsed) -> None:
    batch = parsed.keyed.batch
    lock = lock_collection(upload.collection_id)
    collection = lock.collection
    places = range(lock.last_place + 1, lock.last_place + 1 + len(batch))

    sql.insert_records(collection.pk, upload.pk, places[0], batch.lines, batch.texts)
    sql.insert_rejections(collection.pk, [(places[i], why) for i, why in batch.rejections.items()])
    new, duplicate = store_verdicts(
        collection.keyspace_id, places, parsed.keyed.fingerprints, parsed.hosts
    )

    if not upload.spans.filter(last_place=lock.last_place).update(last_place=places[-1]):
        Span.objects.create(upload=upload, first_place=places[0], last_place=places[-1])
    lock.last_place = places[-1]
    lock.save(update_fields=["last_place"])
    Upload.objects.filter(pk=upload.pk).update(
        new=F("new") + new,
        duplicate=F("duplicate") + duplicate,
        rejected=F("rejected") + len(batch.rejections),
    )
