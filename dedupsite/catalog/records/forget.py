"""Forgetting URLs, so that they count as new the next time they come."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import F

from dedupsite.catalog import signals, sql
from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import URLS, release
from dedupsite.catalog.models import (
    Collection,
    DocumentKey,
    Duplicate,
    Forgotten,
    Record,
    Repeat,
    Upload,
    Url,
)
from dedupsite.catalog.records.erase import take_from_hosts
from dedupsite.db import bulk
from dedupsite.db.transactions import short_transaction
from filters.batches import batched

_PLACES_A_QUERY = 5000


def forget_url(collection_id: int, place: int) -> bool:
    """Forget the URL that the record at this place is a sighting of, with all its sightings.

    The records stay in their uploads' totals. Returns False if there was nothing to forget,
    and raises CollectionBusy during a re-key.
    """
    with short_transaction():
        collection = take_turn(collection_id).collection
        firsts = list(URLS.firsts(collection.keyspace_id, [place]).values())
        forget_urls(collection, firsts)
        return bool(firsts)


def forget_urls(collection: Collection, places: Sequence[int]) -> None:
    """Forget the URLs that were first seen at these places. The caller holds the lock."""
    if not places:
        return
    keyspace = collection.keyspace_id
    hosts = dict(bulk.rows_at(Url, keyspace, places, "host_key"))
    duplicates = Duplicate.objects.filter(keyspace=keyspace, first_place__in=places)
    later = dict(duplicates.values_list("place", "first_place"))
    versions = sql.first_documents(keyspace, later)
    rows = [*zip(places, places, strict=True), *later.items()]
    bulk.insert(Forgotten, collection.pk, "place first_place", rows)
    duplicates.delete()
    bulk.delete_at(DocumentKey, keyspace, [*places, *versions])
    for model in (Repeat, Url):
        bulk.delete_at(model, keyspace, places)
    take_from_hosts(
        keyspace, Counter(hosts.values()), Counter(map(hosts.__getitem__, later.values()))
    )
    uploads = Counter(
        upload for _, upload in bulk.rows_at(Record, collection.pk, places, "upload_id")
    )
    for upload, count in uploads.items():
        Upload.objects.filter(pk=upload).update(forgotten=F("forgotten") + count)
    counting = batched(sorted({*places, *versions.values()}), _PLACES_A_QUERY)
    released = [kept for some in counting for kept in release(collection, some)]
    signals.url_forgotten.send(
        Url, collection=collection, places=[*places, *versions], released=released
    )
