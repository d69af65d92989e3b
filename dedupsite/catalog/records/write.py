"""Adds one batch of records to the end of a collection, for imports and for the API alike."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.db.models import F

from dedupsite.catalog import sql
from dedupsite.catalog.models import CollectionLock, Span, Upload
from dedupsite.catalog.records.documents import Packed, store_documents, store_keys
from dedupsite.catalog.records.verdicts import store_verdicts
from dedupsite.db.pipeline import pipelined
from dedupsite.dedup.keys import KeyedBatch


def store_batch(
    lock: CollectionLock,
    upload: Upload,
    keyed: KeyedBatch,
    hosts: Sequence[str],
    documents: Mapping[int, Packed],
    when_sent: Callable[[], None] = lambda: None,
    **upload_fields: Any,
) -> list[int]:
    """Store the records with their verdicts and totals, and return the indexes of the new ones.

    The caller has taken its turn, and keyed the batch by the locked collection's rules.
    `when_sent` is called once the database has its work, and Python is free for other things.
    `upload_fields` are saved with the totals.
    """
    batch, collection = keyed.batch, lock.collection
    places = range(lock.last_place + 1, lock.last_place + 1 + len(batch))

    def store_records() -> None:
        owner = collection.pk
        sql.insert_records(owner, upload.pk, places[0], batch.lines, batch.texts)
        sql.insert_rejections(owner, [(places[i], why) for i, why in batch.rejections.items()])
        sql.insert_details(owner, [(places[i], detail) for i, detail in batch.details.items()])

    with pipelined():
        new, duplicate = store_verdicts(
            collection.keyspace_id, places, keyed.fingerprints, hosts, meanwhile=store_records
        )
        when_sent()
    if documents:
        placed = {places[index]: packed for index, packed in documents.items()}
        texts = store_documents(collection.pk, placed, dict(zip(places, hosts, strict=True)))
        fingerprints = dict(zip(places, keyed.fingerprints, strict=True))
        store_keys(collection.keyspace_id, texts, fingerprints)

    span = upload.spans.filter(last_place=lock.last_place).first()
    if span is None or span.part != batch.part:
        span = Span(upload=upload, first_place=places[0], part=batch.part)
    span.last_place = lock.last_place = places[-1]
    span.save()
    lock.save(update_fields=["last_place"])
    upload.notes = Counter(upload.notes) + keyed.notes
    Upload.objects.filter(pk=upload.pk).update(
        new=F("new") + len(new),
        duplicate=F("duplicate") + duplicate,
        rejected=F("rejected") + len(batch.rejections),
        documents=F("documents") + len(documents),
        notes=upload.notes,
        **upload_fields,
    )
    return [place - places[0] for place in new]
