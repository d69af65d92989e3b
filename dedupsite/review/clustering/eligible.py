"""Which records can join a cluster."""

from collections.abc import Collection as Several
from collections.abc import Iterable

from dedupsite.catalog.decisions.kept import DOCUMENTS
from dedupsite.catalog.models import Collection, RecordDetail, Url
from dedupsite.catalog.records.documents import without_text
from dedupsite.catalog.records.verdicts import NO_HOST
from dedupsite.catalog.sql import places_of
from dedupsite.db import bulk
from dedupsite.review.models import Action, Decision
from filters.urls.fingerprints import fingerprint


def clusterable(collection: Collection, places: Several[int]) -> list[int]:
    """Return the places that hold a URL which is a plain GET and was not taken out."""
    if not places:
        return []
    rows = bulk.rows_at(Url, collection.keyspace_id, places, "host_key")
    urls = {place for place, host in rows if host != NO_HOST}
    return sorted(urls - requests_among(collection, urls) - taken_out(collection))


def requests_among(collection: Collection, places: Several[int]) -> set[int]:
    """Return the places whose record is no plain GET."""
    details = bulk.rows_at(RecordDetail, collection.pk, places, "method", "LENGTH(body)")
    return {place for place, method, size in details if method != "GET" or size}


def clusterable_documents(collection: Collection, places: Several[int]) -> dict[int, bool]:
    """For each document that was neither forgotten nor taken out, say if it repeats another.

    Pages in which no text was found are left out: that does not make them alike.
    """
    firsts = DOCUMENTS.firsts(collection.keyspace_id, places)
    out = taken_out(collection) | without_text(collection.pk, {*firsts.values()}) if firsts else ()
    return {p: p != first for p, first in firsts.items() if p not in out and first not in out}


def taken_out(collection: Collection) -> set[int]:
    decisions = Decision.objects.filter(
        collection=collection, action=Action.TAKE_OUT, undone_at=None
    )
    return singled_out(collection, decisions.only("member", "place"))


def singled_out(collection: Collection, decisions: Iterable[Decision]) -> set[int]:
    """Return where the members that these chose or took out are, under the present rules."""
    documents, digests = set(), set()
    for decision in decisions:
        if decision.place:
            documents.add(decision.place)
        elif decision.member:
            digests.add(fingerprint(collection.rules.canonical(decision.member)))
    return documents | set(places_of(collection.keyspace_id, digests).values())
