"""The records that a person has kept on purpose, which no policy and no evidence may drop."""

from collections.abc import Iterable, Mapping

from dedupsite.catalog.decisions import bound_to
from dedupsite.catalog.models import Collection, Pair
from dedupsite.catalog.records import places_of
from dedupsite.db import bulk
from dedupsite.review.models import Action, Decision
from filters.batches import batched
from filters.urls.fingerprints import fingerprint

_PLACES_A_QUERY = 3000


def taken_out(collection: Collection) -> set[int]:
    decisions = Decision.objects.filter(
        collection=collection, action=Action.TAKE_OUT, undone_at=None
    )
    return set(singled_out(collection, decisions.only("member", "place")))


def singled_out(collection: Collection, decisions: Iterable[Decision]) -> dict[int, Decision]:
    """Return where the members that these chose or took out are, under the present rules."""
    documents, urls = {}, {}
    for decision in decisions:
        if decision.place:
            documents[decision.place] = decision
        elif decision.member:
            urls[fingerprint(collection.rules.canonical(decision.member))] = decision
    places = places_of(collection.keyspace_id, set(urls))
    return documents | {place: urls[digest] for digest, place in places.items()}


def picked(collection: Collection, beside: Decision | None = None) -> dict[int, Decision]:
    """Return the places that "Keep only this" protects from every other decision."""
    in_force = Decision.objects.filter(collection=collection, action=Action.KEEP, undone_at=None)
    picking = in_force.exclude(member="", place=None).exclude(pk=beside.pk if beside else 0)
    if not (picks := singled_out(collection, picking.order_by("pk"))):
        return {}
    bound = (bound_to(collection, some) for some in batched(picks, _PLACES_A_QUERY))
    return {place: picks[pick] for some in bound for place, pick in some.items()} | picks


def cleared_among(collection: Collection, places: set[int]) -> set[int]:
    """Return the places that a person has called no duplicates."""
    pairs = bulk.rows_at(Pair, collection.pk, places, "decision")
    clearing = Decision.objects.keeping_all({decision for _, decision in pairs})
    return {place for place, decision in pairs if decision in clearing}


def chosen_documents(collection: Collection) -> list[int]:
    """Return those that a person picked or took out, which a later version does not replace."""
    choices = Decision.objects.filter(collection=collection, undone_at=None).exclude(place=None)
    return [place for place in choices.values_list("place", flat=True) if place]


def follow_chosen(
    collection: Collection, moves: Mapping[tuple[int, int], int], **_: object
) -> None:
    """Point the picks and take-outs of documents at their records in a new reading."""
    choices = Decision.objects.filter(collection=collection, undone_at=None).exclude(place=None)
    for decision, place in list(choices.values_list("pk", "place")):
        if moved := moves.get((decision, place or 0)):
            choices.filter(pk=decision).update(place=moved)
