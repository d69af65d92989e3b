"""Forgetting a URL, so that it counts as new the next time it comes."""

from django.db import transaction
from django.db.models import F

from dedupsite.catalog import signals, sql
from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.dropping import release
from dedupsite.catalog.models import Duplicate, Forgotten, Record, Repeat, Upload, Url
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
        repeats, _ = Duplicate.objects.filter(keyspace=keyspace, first_place=place).delete()
        for model in (Repeat, Url):
            model.objects.filter(keyspace=keyspace, place=place).delete()
        take_from_hosts(keyspace, {url.host_key: 1}, {url.host_key: repeats})
        upload = Record.objects.get(collection=collection_id, place=place).upload_id
        Upload.objects.filter(pk=upload).update(forgotten=F("forgotten") + 1)
        released = release(collection, place, place)
        signals.url_forgotten.send(Url, collection=collection, place=place, released=released)
        return True
