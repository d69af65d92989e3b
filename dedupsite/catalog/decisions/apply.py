"""Drops URLs and documents and keeps them again, so that each dropped one has a kept stand-in.

The caller of each function holds the collection's lock.
"""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog import sql
from dedupsite.catalog.decisions.kept import DOCUMENTS, URLS, Ledger, end_of
from dedupsite.catalog.models import Collection, DocumentKey, Duplicate, Keyspace, Pair, Url
from dedupsite.catalog.records.verdicts import NO_HOST
from dedupsite.db import bulk

PAIRS_A_STEP = 3000


class Ruling(NamedTuple):
    place: int
    decision: int
    stand_in: int
    kept: bool


def store_rulings(collection: Collection, rulings: Sequence[Ruling]) -> None:
    _store_pairs(collection, rulings)
    keyspace, kept = collection.keyspace_id, [ruling.place for ruling in rulings if ruling.kept]
    # A URL stays for a later document of it that is kept.
    shielded = {first for _, first in bulk.rows_at(Duplicate, keyspace, kept, "first_place")}
    _put_in_force(keyspace, rulings, shielded)


def urls_going_with(collection: Collection, rulings: Sequence[Ruling]) -> list[Ruling]:
    """A URL goes with its first document. Return the rulings for those first seen without one."""
    keyspace, drops = collection.keyspace_id, {r.place: r for r in rulings if not r.kept}
    urls = {first for _, first in bulk.rows_at(Duplicate, keyspace, drops, "first_place")}
    bare = urls - {place for (place,) in bulk.rows_at(DocumentKey, keyspace, urls)}
    documents = sql.first_later_documents(keyspace, bare)
    return [drops[place]._replace(place=url) for url, place in documents.items() if place in drops]


def later_documents(collection: Collection, urls: Sequence[int]) -> dict[int, int]:
    """Return the URL of each kept document that came with a duplicate of one of these."""
    keyspace = collection.keyspace_id
    duplicates = Duplicate.objects.filter(keyspace=keyspace, first_place__in=urls)
    url_of = dict(duplicates.values_list("place", "first_place"))
    return {place: url_of[place] for place in DOCUMENTS.kept_among(keyspace, url_of)}


def _store_pairs(collection: Collection, rulings: Sequence[Ruling]) -> None:
    again = bulk.or_update("collection_id, place, decision, stand_in", "kept")
    bulk.insert(Pair, collection.pk, "place decision stand_in kept", rulings, again)


def replay_rulings(collection: Collection, keyspace: int, after: int) -> int | None:
    """Put the next pairs in force in a new keyspace; return their last place, if there are any."""
    pairs = Pair.objects.filter(collection=collection, place__gt=after, kept=False).order_by(
        "place"
    )
    places = list(pairs.values_list("place", flat=True)[:PAIRS_A_STEP])
    if not places:
        return None
    rows = pairs.filter(place__lte=places[-1]).order_by("place", "decision")
    # Dropping these would take with them a URL that somebody chose to keep.
    shielded = sql.firsts_of_kept_duplicates(collection.pk, keyspace, after + 1, places[-1])
    rulings = [Ruling(*row) for row in rows.values_list(*Ruling._fields)]
    _put_in_force(keyspace, rulings, shielded)
    return places[-1]


def _put_in_force(keyspace: int, rulings: Sequence[Ruling], shielded: set[int]) -> None:
    drops = [ruling for ruling in rulings if not ruling.kept]
    _drop(DOCUMENTS, keyspace, drops)
    # A document without a URL cannot stand for one in the clean list.
    if bare := _without_url(keyspace, {drop.stand_in for drop in drops}):
        bare |= _without_url(keyspace, {drop.place for drop in drops})
        drops = [drop for drop in drops if drop.place in bare or drop.stand_in not in bare]
    _drop(URLS, keyspace, [drop for drop in drops if drop.place not in shielded])


def _without_url(keyspace: int, places: set[int]) -> set[int]:
    firsts = URLS.firsts(keyspace, places)
    hosts = dict(bulk.rows_at(Url, keyspace, set(firsts.values()), "host_key"))
    return {place for place, first in firsts.items() if hosts[first] == NO_HOST}


def _drop(ledger: Ledger, keyspace: int, drops: Sequence[Ruling]) -> None:
    """Drop what can safely be dropped. The other pairs lie dormant until the rules change.

    That is so where rules have made the record a duplicate, or have merged its stand-in into it.
    """
    firsts = ledger.firsts(keyspace, {drop.stand_in for drop in drops})
    droppable = ledger.kept_among(keyspace, [d.place for d in drops if d.stand_in in firsts])
    links, rows = ledger.chains_from(keyspace, firsts.values()), []
    for place, decision, stand_in, _ in drops:
        if place in droppable and stand_in in firsts and end_of(links, firsts[stand_in]) != place:
            droppable.remove(place)
            links[place] = firsts[stand_in]
            rows.append((place, firsts[stand_in], decision))
    bulk.insert(ledger.model, keyspace, "place stand_in decision", rows)
    _count(ledger, keyspace, len(rows))


def withdraw_rulings(collection: Collection, decision: int) -> list[int]:
    """Delete some of a decision's pairs, and return their places: none once all are gone."""
    pairs = Pair.objects.filter(collection=collection, decision=decision)
    places = list(pairs.order_by("place").values_list("place", flat=True)[:PAIRS_A_STEP])
    if places:
        pairs.filter(place__lte=places[-1]).delete()
        for ledger in (URLS, DOCUMENTS):
            rows = ledger.model.objects.filter(keyspace=collection.keyspace_id, place__in=places)
            _count(ledger, collection.keyspace_id, -rows.filter(decision=decision).delete()[0])
    return places


def release(collection: Collection, places: Sequence[int]) -> list[int]:
    """Let go of places that are being erased or forgotten, and return those kept again.

    What stood in for a dropped one takes over its dependants. Those of a kept one are kept again.
    """
    pairs = Pair.objects.filter(collection=collection)
    if not pairs.exists():
        return []
    pairs.filter(place__in=places).delete()
    pairs.filter(stand_in__in=places, kept=True).delete()
    released = {*_release(URLS, collection, places), *_release(DOCUMENTS, collection, places)}
    pairs.filter(stand_in__in=places).delete()
    return sorted(released)


def _release(ledger: Ledger, collection: Collection, places: Sequence[int]) -> list[int]:
    keyspace = collection.keyspace_id
    dropped = ledger.model.objects.filter(keyspace=keyspace)
    links = dict(dropped.filter(place__in=places).values_list("place", "stand_in"))
    gone, _ = dropped.filter(place__in=places).delete()

    dependants = dropped.filter(stand_in__in=places)
    relied_on = set(dependants.values_list("stand_in", flat=True).distinct())
    heirs = {place: end_of(links, place) for place in relied_on & links.keys()}
    bulk.repoint(ledger.model, keyspace, "stand_in", heirs)
    pairs = Pair.objects.filter(collection=collection, stand_in__in=heirs)
    moving = pairs.values_list("place", "decision", "stand_in")
    _store_pairs(collection, [Ruling(p, decision, heirs[s], False) for p, decision, s in moving])

    released = list(dependants.values_list("place", flat=True))
    dependants.delete()
    _count(ledger, keyspace, -gone - len(released))
    return released


def _count(ledger: Ledger, keyspace: int, more: int) -> None:
    if more and ledger is URLS:
        Keyspace.objects.filter(pk=keyspace).update(dropped=F("dropped") + more)
