"""Turns a decision about clusters into rulings on their members."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog import bulk
from dedupsite.catalog.dropping import PAIRS_A_STEP, Ruling, store_rulings, urls_going_with
from dedupsite.catalog.models import Collection, Pair
from dedupsite.review.eligible import singled_out, taken_out
from dedupsite.review.groups import ledger_of
from dedupsite.review.models import Action, Cluster, Clustering, Decision
from dedupsite.review.queue import keep_all_decisions, members_of


class Lot(NamedTuple):
    """Members of one cluster, those to keep first. A large cluster comes in several lots."""

    cluster: Cluster
    places: list[int]
    last: bool


def lots_of(
    collection: Collection, clustering: Clustering, decision: Decision, clusters: Sequence[Cluster]
) -> Iterator[list[Lot]]:
    """Yield the clusters' members in amounts that suit one transaction each."""
    step: list[Lot] = []
    room = PAIRS_A_STEP
    members = members_of(clustering, clusters)
    chosen = singled_out(collection, [decision])
    for cluster in clusters:
        places = members[cluster.pk]
        if len(places) > PAIRS_A_STEP:
            kept = ledger_of(cluster.kind).kept_among(collection.keyspace_id, places)
            places = [place for place in places if place in kept]
        places.sort(key=lambda place: (place not in chosen, place != cluster.representative))
        # Every lot starts with the same keepers.
        head, rest = places[: decision.keep], places[decision.keep :]
        for start in range(0, len(rest) or 1, PAIRS_A_STEP):
            lot = head + rest[start : start + PAIRS_A_STEP]
            if step and len(lot) > room:
                yield step
                step, room = [], PAIRS_A_STEP
            step.append(Lot(cluster, lot, start + PAIRS_A_STEP >= len(rest)))
            room -= len(lot)
    if step:
        yield step


def rule_on(
    collection: Collection, decision: Decision, lots: list[Lot], unseen: bool = False
) -> list[int]:
    """Store the rulings, and return the places that they are about. The caller holds the lock.

    Only members that are kept at this moment count, so the one that stands in is always kept.
    Where nobody has looked at the clusters (`unseen`), what a person called no duplicate stays.
    """
    places = {place for lot in lots for place in lot.places}
    ledgers, out = {ledger_of(lot.cluster.kind) for lot in lots}, taken_out(collection)
    kept = {ledger: ledger.kept_among(collection.keyspace_id, places) for ledger in ledgers}
    spared = _cleared(collection, places) if unseen else set()
    rulings: list[Ruling] = []
    for lot in lots:
        own = kept[ledger_of(lot.cluster.kind)]
        left = [place for place in lot.places if place in own and place not in out]
        keep = len(left) if decision.action == Action.KEEP_ALL else decision.keep
        going = set(left[keep:]) - spared
        if len(left) > 1:
            rulings += [Ruling(place, decision.pk, left[0], place not in going) for place in left]
            out |= going
    urls = urls_going_with(collection, rulings)
    store_rulings(collection, rulings + urls)
    finished = [lot.cluster.pk for lot in lots if lot.last]
    Cluster.objects.filter(pk__in=finished).update(undecided=False)
    Decision.objects.filter(pk=decision.pk).update(
        clusters=F("clusters") + len(finished),
        dropped=F("dropped") + sum(not ruling.kept for ruling in rulings),
    )
    return sorted(places | {ruling.place for ruling in urls})


def _cleared(collection: Collection, places: set[int]) -> set[int]:
    pairs = bulk.rows_at(Pair, collection.pk, places, "decision")
    clearing = keep_all_decisions({decision for _, decision in pairs})
    return {place for place, decision in pairs if decision in clearing}
