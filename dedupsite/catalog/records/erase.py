"""Erases records, and leaves all else as it would be had they never come."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db.models import Count, F, Min, QuerySet

from dedupsite.catalog import sql
from dedupsite.catalog.decisions import release
from dedupsite.catalog.models import (
    Collection,
    DocumentKey,
    Duplicate,
    Forgotten,
    Host,
    Printed,
    Record,
    RecordDetail,
    Rejection,
    Repeat,
    Response,
    Upload,
    Url,
)
from dedupsite.catalog.records.documents import erase_documents
from dedupsite.catalog.verdicts import note_changed_hosts
from dedupsite.db import bulk

Window = tuple[int, int]


def erase_records(collection: Collection, upload_id: int, first: int, last: int) -> None:
    """Erase the places from `first` to `last`, all of one upload. The caller holds the lock.

    Where a later record repeats an erased one, the earliest such record, its heir, becomes new.
    """
    window = (first, last)
    release(collection, range(first, last + 1))
    _erase_duplicates(collection.keyspace_id, window)
    urls, heirs = _erase_urls(collection.keyspace_id, window)
    forgotten, forgotten_heirs = _erase_forgotten(collection.pk, window)
    own = {"collection": collection, "place__range": window}
    DocumentKey.objects.filter(keyspace=collection.keyspace_id, place__range=window).delete()
    documents = erase_documents(collection.pk, first, last)
    RecordDetail.objects.filter(**own).delete()
    Response.objects.filter(**own).delete()
    Printed.objects.filter(**own).delete()
    rejected, _ = Rejection.objects.filter(**own).delete()
    records, _ = Record.objects.filter(**own).delete()

    new = urls + forgotten
    _add_to_totals(
        upload_id,
        new=-new,
        duplicate=new + rejected - records,
        rejected=-rejected,
        forgotten=-forgotten,
        documents=-documents,
    )
    for places, also in ((heirs, ()), (forgotten_heirs, ("forgotten",))):
        owners = Record.objects.filter(collection=collection, place__in=places)
        for owner, count in Counter(owners.values_list("upload", flat=True)).items():
            _add_to_totals(owner, new=count, duplicate=-count, **dict.fromkeys(also, count))


def _erase_duplicates(keyspace: int, window: Window) -> None:
    rows = Duplicate.objects.filter(keyspace=keyspace, place__range=window)
    repeats = Counter(rows.values_list("first_place", flat=True))
    rows.delete()
    sql.add_repeats(keyspace, {place: -count for place, count in repeats.items()})
    Repeat.objects.filter(keyspace=keyspace, duplicates=0).delete()
    by_host = Counter[int]()
    firsts = Url.objects.filter(keyspace=keyspace, place__in=repeats)
    for place, host in firsts.values_list("place", "host_key"):
        by_host[host] += repeats[place]
    take_from_hosts(keyspace, {}, by_host)


def _erase_urls(keyspace: int, window: Window) -> tuple[int, list[int]]:
    """Return how many URLs were erased, and the places of their heirs."""
    rows = Url.objects.filter(keyspace=keyspace, place__range=window)
    urls = list(rows.values_list("place", "fingerprint", "host_key"))
    rows.delete()
    Repeat.objects.filter(keyspace=keyspace, place__range=window).delete()

    duplicates = Duplicate.objects.filter(keyspace=keyspace)
    lines = _heirs(duplicates, window)
    heirs = {first: heir for first, heir, _ in lines}
    duplicates.filter(place__in=heirs.values()).delete()
    bulk.repoint(
        Duplicate,
        keyspace,
        "first_place",
        {first: heir for first, heir, count in lines if count > 1},
    )
    sql.add_repeats(keyspace, {heir: count - 1 for _, heir, count in lines if count > 1})
    inherited = [(heirs[place], digest, host) for place, digest, host in urls if place in heirs]
    sql.insert_urls(keyspace, inherited)
    gone = Counter(host for place, _, host in urls if place not in heirs)
    take_from_hosts(keyspace, gone, Counter(host for _, _, host in inherited))
    return len(urls), list(heirs.values())


def _erase_forgotten(collection: int, window: Window) -> tuple[int, list[int]]:
    """Return how many forgotten records that were new were erased, and their heirs' places."""
    forgotten = Forgotten.objects.filter(collection=collection)
    were_new = forgotten.filter(place__range=window, first_place=F("place")).count()
    forgotten.filter(place__range=window).delete()
    heirs = {first: heir for first, heir, _ in _heirs(forgotten, window)}
    bulk.repoint(Forgotten, collection, "first_place", heirs)
    return were_new, list(heirs.values())


def _heirs(repeats: QuerySet[Any], window: Window) -> list[tuple[int, int, int]]:
    """For each place in the window that the rows repeat: it, the earliest row, and their number."""
    groups = repeats.filter(first_place__range=window).values("first_place")
    counted = groups.annotate(heir=Min("place"), count=Count("place"))
    return list(counted.values_list("first_place", "heir", "count"))


def _add_to_totals(upload_id: int, **amounts: int) -> None:
    sums = {name: F(name) + amount for name, amount in amounts.items()}
    Upload.objects.filter(pk=upload_id).update(**sums)


def take_from_hosts(keyspace: int, urls: Mapping[int, int], duplicates: Mapping[int, int]) -> None:
    """Subtract from the totals of hosts, given by key, and drop those that have no URL left."""
    keys = {*urls, *duplicates}
    note_changed_hosts(keyspace, keys)
    sql.add_to_hosts(keyspace, [(k, -urls.get(k, 0), -duplicates.get(k, 0), "") for k in keys])
    Host.objects.filter(keyspace=keyspace, urls=0).delete()
