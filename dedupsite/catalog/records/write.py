"""Adds one batch of records to the end of a collection, for imports and for the API alike.

The caller has taken its turn, and keyed the batch by the locked collection's rules. In one
transaction it calls `write_records`, then `write_documents` if there are any, then `count_batch`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import F

from dedupsite.catalog import sql
from dedupsite.catalog.models import CollectionLock, Span, Upload, host_key
from dedupsite.catalog.records.documents import Packed, store_documents, store_keys
from dedupsite.catalog.records.responses import PackedResponse, store_responses
from dedupsite.dedup.keys import KeyedBatch
from filters.seen.unique import firsts_of
from filters.urls.canonical import host_of


def hosts_of(keyed: KeyedBatch) -> list[str]:
    return [host_of(url) if url else "" for url in keyed.canonicals]


def write_records(
    lock: CollectionLock,
    upload: Upload,
    keyed: KeyedBatch,
    hosts: Sequence[str],
    responses: Mapping[int, PackedResponse],
) -> list[int]:
    """Store the records and what became of them, and return the indexes of the new ones.

    Within `pipelined`, the database is still at work when this returns.
    """
    batch, owner, places = keyed.batch, lock.collection.pk, _places(lock, keyed)
    keyspace = lock.collection.keyspace_id
    known = sql.ask_places_of(keyspace, set(keyed.fingerprints) - {b""})
    sql.insert_records(owner, upload.pk, places[0], batch.lines, batch.texts)
    sql.insert_rejections(owner, [(places[i], why) for i, why in batch.rejections.items()])
    sql.insert_details(owner, [(places[i], detail) for i, detail in batch.details.items()])
    store_responses(owner, {places[index]: own for index, own in responses.items()})
    new = write_outcomes(keyspace, places, keyed.fingerprints, hosts, known())
    return [place - places[0] for place in new]


def write_outcomes(
    keyspace: int,
    places: Sequence[int],
    fingerprints: Sequence[bytes],
    hosts: Sequence[str],
    known: dict[bytes, int],
) -> list[int]:
    """Store each record as a URL or a duplicate, and return the URLs' places.

    `known` has the places of those fingerprints that the keyspace holds, which all lie below these.
    Records with an empty fingerprint are passed over.
    """
    keys = {host: host_key(host) for host in set(hosts)}
    firsts = firsts_of(fingerprints, places, known)
    urls, duplicates, url_hosts, duplicate_hosts = [], [], [], []
    for place, first, digest, host in zip(places, firsts, fingerprints, hosts, strict=True):
        if digest and first == place:
            urls.append((place, digest, keys[host]))
            url_hosts.append(host)
        elif digest:
            duplicates.append((place, first))
            duplicate_hosts.append(host)
    sql.insert_urls(keyspace, urls)
    sql.insert_duplicates(keyspace, duplicates)
    sql.add_repeats(keyspace, Counter(first for _, first in duplicates))
    new, repeated = Counter(url_hosts), Counter(duplicate_hosts)
    sql.add_to_hosts(keyspace, [(keys[h], new[h], repeated[h], h[:255]) for h in new | repeated])
    return [place for place, _, _ in urls]


def write_documents(
    lock: CollectionLock, keyed: KeyedBatch, hosts: Sequence[str], documents: Mapping[int, Packed]
) -> None:
    collection, places = lock.collection, _places(lock, keyed)
    placed = {places[index]: packed for index, packed in documents.items()}
    texts = store_documents(collection.pk, placed, dict(zip(places, hosts, strict=True)))
    store_keys(collection.keyspace_id, texts, dict(zip(places, keyed.fingerprints, strict=True)))


def count_batch(
    lock: CollectionLock, upload: Upload, keyed: KeyedBatch, new: int, documents: int, **fields: Any
) -> None:
    """Give the batch's places to the upload, and add to its totals, with which `fields` go."""
    batch, places = keyed.batch, _places(lock, keyed)
    span = upload.spans.filter(last_place=lock.last_place).first()
    if span is None or span.part != batch.part:
        span = Span(upload=upload, first_place=places[0], part=batch.part)
    span.last_place = lock.last_place = places[-1]
    span.save()
    lock.save(update_fields=["last_place"])
    upload.notes = Counter(upload.notes) + keyed.notes
    Upload.objects.filter(pk=upload.pk).update(
        new=F("new") + new,
        duplicate=F("duplicate") + (len(batch) - new - len(batch.rejections)),
        rejected=F("rejected") + len(batch.rejections),
        documents=F("documents") + documents,
        notes=upload.notes,
        **fields,
    )


def _places(lock: CollectionLock, keyed: KeyedBatch) -> range:
    return range(lock.last_place + 1, lock.last_place + 1 + len(keyed.batch))
