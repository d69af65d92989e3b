"""Drops URLs and keeps them again, so that every dropped URL has a kept one standing for it.

The caller of each function that writes holds the collection's lock.
"""

from collections.abc import Collection as Several
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog import bulk, sql
from dedupsite.catalog.models import Collection, Dropped, Duplicate, Keyspace, Pair, Url

PAIRS_A_STEP = 3000


class Ruling(NamedTuple):
    place: int
    decision: int
    stand_in: int
    kept: bool


def kept_among(keyspace: int, places: Several[int]) -> set[int]:
    """Return the places that hold a URL which no decision has dropped."""
    dropped = {place for (place,) in bulk.rows_at(Dropped, keyspace, places)}
    return {place for (place,) in bulk.rows_at(Url, keyspace, places)} - dropped


def chains_from(keyspace: int, places: Iterable[int]) -> dict[int, int]:
    """Return the stand-in of each of these that is dropped, and of those stand-ins in turn."""
    links: dict[int, int] = {}
    wanted = set(places)
    while wanted:
        found = dict(bulk.rows_at(Dropped, keyspace, wanted, "stand_in"))
        links |= found
        wanted = set(found.values()) - links.keys()
    return links


def end_of(links: dict[int, int], place: int) -> int:
    while place in links:
        place = links[place]
    return place


def store_rulings(collection: Collection, rulings: Sequence[Ruling]) -> None:
    _store_pairs(collection, rulings)
    _put_in_force(collection.keyspace_id, rulings)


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
    _put_in_force(keyspace, [ruling for ruling in rulings if ruling.place not in shielded])
    return places[-1]


def _put_in_force(keyspace: int, rulings: Sequence[Ruling]) -> None:
    """Drop what can safely be dropped. The other pairs lie dormant until the rules change.

    That is so where rules have made the record a duplicate, or have merged its stand-in into it.
    """
    drops = [ruling for ruling in rulings if not ruling.kept]
    stand_ins = {ruling.stand_in for ruling in drops}
    urls = {place: place for (place,) in bulk.rows_at(Url, keyspace, stand_ins)}
    urls |= dict(bulk.rows_at(Duplicate, keyspace, stand_ins, "first_place"))
    droppable = kept_among(keyspace, [ruling.place for ruling in drops])
    links, rows = chains_from(keyspace, urls.values()), []
    for place, decision, stand_in, _ in drops:
        if place in droppable and stand_in in urls and end_of(links, urls[stand_in]) != place:
            droppable.remove(place)
            links[place] = urls[stand_in]
            rows.append((place, urls[stand_in], decision))
    bulk.insert(Dropped, keyspace, "place stand_in decision", rows)
    _count(keyspace, len(rows))


def withdraw_rulings(collection: Collection, decision: int) -> list[int]:
    """Delete some of a decision's pairs, and return their places: none once all are gone."""
    pairs = Pair.objects.filter(collection=collection, decision=decision)
    places = list(pairs.order_by("place").values_list("place", flat=True)[:PAIRS_A_STEP])
    if places:
        pairs.filter(place__lte=places[-1]).delete()
        rows = Dropped.objects.filter(keyspace=collection.keyspace_id, place__in=places)
        _count(collection.keyspace_id, -rows.filter(decision=decision).delete()[0])
    return places


def release(collection: Collection, first: int, last: int) -> list[int]:
    """Let go of places that are being erased or forgotten, and return those kept again.

    What stood in for a dropped one takes over its dependants. Those of a kept one are kept again.
    """
    keyspace, window = collection.keyspace_id, (first, last)
    dropped = Dropped.objects.filter(keyspace=keyspace)
    pairs = Pair.objects.filter(collection=collection)
    links = dict(dropped.filter(place__range=window).values_list("place", "stand_in"))
    gone, _ = dropped.filter(place__range=window).delete()
    pairs.filter(place__range=window).delete()

    dependants = dropped.filter(stand_in__range=window)
    relied_on = set(dependants.values_list("stand_in", flat=True).distinct())
    heirs = {place: end_of(links, place) for place in relied_on & links.keys()}
    bulk.repoint(Dropped, keyspace, "stand_in", heirs)
    pairs.filter(stand_in__range=window, kept=True).delete()
    moving = pairs.filter(stand_in__in=heirs).values_list("place", "decision", "stand_in")
    _store_pairs(collection, [Ruling(p, decision, heirs[s], False) for p, decision, s in moving])

    released = list(dependants.values_list("place", flat=True))
    dependants.delete()
    pairs.filter(stand_in__range=window).delete()
    _count(keyspace, -gone - len(released))
    return released


def _count(keyspace: int, more: int) -> None:
    if more:
        Keyspace.objects.filter(pk=keyspace).update(dropped=F("dropped") + more)
