"""Turns a decision about clusters into rulings on their members."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog.decisions.apply import (
    PAIRS_A_STEP,
    Ruling,
    later_documents,
    store_rulings,
    urls_going_with,
)
from dedupsite.catalog.models import Collection, Pair
from dedupsite.catalog.records.documents import text_numbers, without_text
from dedupsite.db import bulk
from dedupsite.review.clustering.eligible import singled_out, taken_out
from dedupsite.review.clustering.groups import ledger_of
from dedupsite.review.clustering.text_groups import leaders_of, text_group
from dedupsite.review.models import Action, Cluster, Clustering, Decision
from dedupsite.review.queue.filters import keep_all_decisions, members_of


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
    dropped_from: dict[int, Cluster] = {}
    for lot in lots:
        own = kept[ledger_of(lot.cluster.kind)]
        left = [place for place in lot.places if place in own and place not in out]
        keep = len(left) if decision.action == Action.KEEP_ALL else decision.keep
        going = set(left[keep:]) - spared
        if len(left) > 1:
            rulings += [Ruling(place, decision.pk, left[0], place not in going) for place in left]
            out |= going
            dropped_from |= dict.fromkeys(going if lot.cluster.kind == "text" else (), lot.cluster)
    urls = urls_going_with(collection, rulings)
    versions = (
        _other_versions(collection, dropped_from, [r.place for r in urls]) if dropped_from else []
    )
    saving = [Ruling(place, decision.pk, place, kept=True) for place in versions]
    store_rulings(collection, rulings + urls + saving)
    finished = [lot.cluster.pk for lot in lots if lot.last]
    Cluster.objects.filter(pk__in=finished).update(undecided=False)
    Decision.objects.filter(pk=decision.pk).update(
        clusters=F("clusters") + len(finished),
        dropped=F("dropped") + sum(not ruling.kept for ruling in rulings),
    )
    return sorted(places | {ruling.place for ruling in urls + saving})


def _other_versions(
    collection: Collection, dropped_from: dict[int, Cluster], urls: list[int]
) -> list[int]:
    """Return the kept documents that the URLs of dropped ones have outside their clusters.

    Ruling these kept saves a URL that gave an error page at first, and its own page later.
    """
    later = later_documents(collection, [*dropped_from, *urls])
    others = later.keys() - dropped_from.keys()
    if not (others := others - without_text(collection.pk, others)):
        return []
    texts = text_numbers(collection.pk, others)
    leaders = leaders_of(next(iter(dropped_from.values())).clustering, set(texts.values()))
    # A large cluster's further members are dropped in a later step.
    groups = {cluster.group_key for cluster in dropped_from.values()}
    return [place for place, n in texts.items() if text_group(leaders.get(n, n)) not in groups]


def _cleared(collection: Collection, places: set[int]) -> set[int]:
    pairs = bulk.rows_at(Pair, collection.pk, places, "decision")
    clearing = keep_all_decisions({decision for _, decision in pairs})
    return {place for place, decision in pairs if decision in clearing}
