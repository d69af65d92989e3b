"""Forgetting a URL, so that it counts as new the next time it comes."""

from django.db import transaction
from django.db.models import F

from dedupsite.catalog import bulk, signals, sql
from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.dropping import release
from dedupsite.catalog.models import DocumentKey, Duplicate, Forgotten, Record, Repeat, Upload, Url
from dedupsite.catalog.verdicts import take_from_hosts


def forget(collection_id: int, place: int) -> bool:
    """Forget the URL that the record at this place is a sighting of, with all its sightings.

    The records stay in their uploads' totals. Returns False if there was nothing to forget,
    and raises Postponed during a re-key.
    """
    with transaction.atomic():
        collection = take_turn(collection_id).collection
        keyspace = collection.keyspace_id
        if duplicate := Duplicate.objects.filter(keyspace=keyspace, place=place).first():
            place = duplicate.first_place
        url = Url.objects.filter(keyspace=keyspace, place=place).first()
        if url is None:
            return False
        Forgotten.objects.create(collection_id=collection_id, place=place, first_place=place)
        sql.copy_duplicates_to_forgotten(collection_id, keyspace, place)
        duplicates = Duplicate.objects.filter(keyspace=keyspace, first_place=place)
        later = list(duplicates.values_list("place", flat=True))
        versions = [version for (version,) in bulk.rows_at(DocumentKey, keyspace, later)]
        firsts = {place, *sql.first_documents(keyspace, versions).values()}
        bulk.delete_at(DocumentKey, keyspace, [place, *versions])
        repeats, _ = duplicates.delete()
        for model in (Repeat, Url):
            model.objects.filter(keyspace=keyspace, place=place).delete()
        take_from_hosts(keyspace, {url.host_key: 1}, {url.host_key: repeats})
        upload = Record.objects.get(collection=collection_id, place=place).upload_id
        Upload.objects.filter(pk=upload).update(forgotten=F("forgotten") + 1)
        released = [kept for first in firsts for kept in release(collection, first, first)]
        signals.url_forgotten.send(
            Url, collection=collection, places=[place, *versions], released=released
        )
        return True
