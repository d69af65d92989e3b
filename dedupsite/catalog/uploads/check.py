"""Says at once which of some URLs a collection has seen, and can add them to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.db.models.functions import Now
from django.utils import timezone

from dedupsite.catalog import signals, sql
from dedupsite.catalog.models import Collection, CollectionLock, Upload
from dedupsite.catalog.records.responses import PackedResponse, packed
from dedupsite.catalog.records.write import count_batch, hosts_of, write_records
from dedupsite.db.transactions import pipelined
from dedupsite.dedup.keys import KeyedBatch, key_batch
from dedupsite.readers import Batch, Reading, ReadOptions
from dedupsite.readers.batch import MAX_URL_BYTES
from dedupsite.readers.fields.responses import response_in
from dedupsite.readers.fields.urls import trimmed
from dedupsite.readers.limits import Allowance
from dedupsite.readers.parts import Part
from dedupsite.readers.records import checked_text
from filters.rules import Rules
from filters.seen.unique import new_indexes


def key_urls(urls: Sequence[str], rules: Rules) -> KeyedBatch:
    """Take each string as a table's cell is taken: trimmed, and rejected if it is unusable."""
    part = Part(ReadOptions(), Reading(), Allowance(), encoding="utf-8")
    batch = Batch(range(1, len(urls) + 1), list(urls))
    for index, url in enumerate(urls):
        # Most need no closer look. No invisible mark, and no white space but " ", is printable.
        if not (0 < len(url) <= MAX_URL_BYTES // 4 and url.isprintable() and " " not in url):
            batch.texts[index], fault = checked_text(trimmed(url), part)
            if fault:
                batch.rejections[index] = fault
    return key_batch(batch, rules)


def given_responses(fields: Sequence[Mapping[str, Any] | None]) -> dict[int, PackedResponse]:
    """Read each as a line of JSON Lines is read, and return those that are responses by index."""
    read = {index: response_in(own) for index, own in enumerate(fields) if own}
    return {index: packed(response) for index, response in read.items() if response}


def look_up_urls(collection: Collection, urls: Sequence[str]) -> tuple[KeyedBatch, list[int]]:
    """Return the keys, and the indexes that recording would call new. It locks nothing."""
    while True:
        keyed = key_urls(urls, collection.rules)
        seen = {b"", *sql.places_of(collection.keyspace_id, set(keyed.fingerprints) - {b""})}
        # A re-key that took over meanwhile may have emptied the keyspace that was read.
        fresh = Collection.objects.live().get(pk=collection.pk)
        if fresh.keyspace_id == collection.keyspace_id:
            break
        collection = fresh
    return keyed, new_indexes(keyed.fingerprints, seen)


def record_urls(
    lock: CollectionLock, keyed: KeyedBatch, responses: Mapping[int, PackedResponse]
) -> list[int]:
    """Add the records to today's upload, and return the indexes of the new ones.

    The caller has taken its turn, and keyed the batch by the locked collection's rules.
    """
    if not keyed.batch.texts:
        return []
    upload = _todays_upload(lock.collection)
    lines = range(upload.records + 1, upload.records + 1 + len(keyed.batch))
    keyed = replace(keyed, batch=replace(keyed.batch, lines=lines))
    found = {index: own for index, own in responses.items() if keyed.canonicals[index]}
    with pipelined():
        new = write_records(lock, upload, keyed, hosts_of(keyed), found)
    count_batch(lock, upload, keyed, len(new), 0, finished_at=Now())
    signals.records_checked.send(Upload, collection=lock.collection)
    return new


def _todays_upload(collection: Collection) -> Upload:
    """A removal marks its upload under the same lock, so nothing joins one that is leaving."""
    today = timezone.localdate(timezone=timezone.get_default_timezone())
    upload = collection.uploads.filter(day=today, withdrawing=False).first()
    return upload or Upload.objects.create(collection=collection, day=today, name=f"API {today}")
