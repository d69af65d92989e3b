"""The import job: from an upload's file to committed rows, a batch at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import IO, Any, NamedTuple

from django.db import transaction
from django.db.models import F
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from dedupsite.catalog import signals, sql
from dedupsite.catalog.collections import lock_collection, take_turn
from dedupsite.catalog.documents import Packed, pack_documents, store_documents, store_keys
from dedupsite.catalog.models import Record, Span, Upload
from dedupsite.catalog.readahead import read_ahead
from dedupsite.catalog.verdicts import hosts_of, store_verdicts
from dedupsite.jobs.execution import JobFailed, Postponed
from dedupsite.jobs.lease import Lease
from dedupsite.readers import InputError, Reading, ReadOptions, read_batches
from dedupsite.readers.keys import KeyedBatch, key_batch

# An upgrade between two attempts can do this. Skipping by count would then lose or repeat records.
_READS_DIFFERENTLY = "the file reads differently than when its import began; import it afresh"


class _Parsed(NamedTuple):
    keyed: KeyedBatch
    hosts: list[str]
    documents: dict[int, Packed]
    bytes_read: int
    reading: dict[str, Any]


def import_upload(lease: Lease, upload_id: int) -> None:
    """Store every record of the upload exactly once, however often the job is interrupted."""
    with transaction.atomic():
        uploads = Upload.objects.select_related("collection__keyspace")
        upload = uploads.filter(pk=upload_id, job=lease.job).first()
        if upload is None:
            raise JobFailed("the upload was removed, or read again")
        take_turn(upload.collection_id)  # Before a large file is opened in vain.
    row, reading, last = Upload.objects.filter(pk=upload_id), Reading(), _last_stored(upload)
    try:
        with (
            upload.file.open("rb") as file,
            read_ahead(_parse(file, upload, reading, last)) as batches,
        ):
            for parsed in batches:
                with lease.step() as job:
                    _store(upload, parsed)
                    job.done, job.total = parsed.bytes_read, upload.size
    except InputError as error:
        raise JobFailed(str(error)) from None
    except FileNotFoundError:
        raise JobFailed("this worker cannot find the uploaded file in the file storage") from None
    with lease.step():
        collection = lock_collection(upload.collection_id).collection
        row.update(finished_at=Now(), reading=_stored_form(reading))
        signals.records_added.send(Upload, collection=collection)


def _last_stored(upload: Upload) -> tuple[int, str] | None:
    span = upload.spans.order_by("last_place").last()
    record = Record.objects.filter(
        collection=upload.collection_id, place=span.last_place if span else 0
    )
    return record.values_list("line", "text").first()


def _parse(
    file: IO[bytes], upload: Upload, reading: Reading, last: tuple[int, str] | None
) -> Iterator[_Parsed]:
    """Go on after the records that are stored, the `last` of which must be met again."""
    skip = upload.records
    for batch in read_batches(file, ReadOptions(**upload.options), reading, name=upload.name):
        if 0 < skip <= len(batch) and (batch.lines[skip - 1], batch.texts[skip - 1]) != last:
            raise JobFailed(_READS_DIFFERENTLY)
        if skip < len(batch):
            rest = batch.after(skip) if skip else batch
            keyed = key_batch(rest, upload.collection.rules, upload.base)
            yield _Parsed(
                keyed, hosts_of(keyed), pack_documents(keyed), file.tell(), _stored_form(reading)
            )
        skip = max(0, skip - len(batch))
    if skip:
        raise JobFailed(_READS_DIFFERENTLY)


def _stored_form(reading: Reading) -> dict[str, Any]:
    return asdict(replace(reading, sample=[]))


def _store(upload: Upload, parsed: _Parsed) -> None:
    batch = parsed.keyed.batch
    lock = take_turn(upload.collection_id)
    collection = lock.collection
    if collection.keyspace_id != upload.collection.keyspace_id:
        raise Postponed(gettext_noop("Going on under the collection's new rules."))
    places = range(lock.last_place + 1, lock.last_place + 1 + len(batch))

    sql.insert_records(collection.pk, upload.pk, places[0], batch.lines, batch.texts)
    sql.insert_rejections(collection.pk, [(places[i], why) for i, why in batch.rejections.items()])
    sql.insert_details(collection.pk, [(places[i], detail) for i, detail in batch.details.items()])
    new, duplicate = store_verdicts(
        collection.keyspace_id, places, parsed.keyed.fingerprints, parsed.hosts
    )
    if parsed.documents:
        documents = {places[index]: packed for index, packed in parsed.documents.items()}
        texts = store_documents(
            collection.pk, documents, dict(zip(places, parsed.hosts, strict=True))
        )
        fingerprints = dict(zip(places, parsed.keyed.fingerprints, strict=True))
        store_keys(collection.keyspace_id, texts, fingerprints)

    span = upload.spans.filter(last_place=lock.last_place).first()
    if span is None or span.part != batch.part:
        span = Span(upload=upload, first_place=places[0], part=batch.part)
    span.last_place = lock.last_place = places[-1]
    span.save()
    lock.save(update_fields=["last_place"])
    upload.notes = Counter(upload.notes) + parsed.keyed.notes
    Upload.objects.filter(pk=upload.pk).update(
        new=F("new") + len(new),
        duplicate=F("duplicate") + duplicate,
        rejected=F("rejected") + len(batch.rejections),
        documents=F("documents") + len(parsed.documents),
        notes=upload.notes,
        reading=parsed.reading,
    )
