"""Groups, from which clusters are formed: their keys, their rows, and which records can join."""

from collections.abc import Collection as Several
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from django.utils.translation import gettext_noop

from dedupsite.catalog.decisions import DOCUMENTS, URLS, KeptSet, bound_to
from dedupsite.catalog.models import Collection, Pair
from dedupsite.catalog.records import places_of, plain_urls_among, without_text
from dedupsite.db import bulk
from dedupsite.review.models import Action, Clustering, Decision, DirtyGroup, Member
from filters.batches import batched
from filters.urls.fingerprints import fingerprint, short_key
from similarity.urls import kinds
from similarity.urls.shapes import Names

MEANINGS = {
    gettext_noop("page"): gettext_noop("URLs that the evidence shows to be one page."),
    gettext_noop("text"): gettext_noop("Documents with the same text, or nearly."),
} | {name: kind.meaning for name, kind in kinds.KINDS.items()}
KINDS = tuple(MEANINGS)

# The last byte of a group's key.
TEXT, PAGE = b"x", b"g"
MARKS = "".join(kind.mark.decode() for kind in kinds.KINDS.values())
KIND_OF = {kind.mark: name for name, kind in kinds.KINDS.items()}
KIND_OF |= {TEXT: "text", PAGE: "page", b"b": "params"}  # Version 1 has groups that end in b.
TEMPLATE, SIMHASH = (kinds.KINDS[name].mark for name in ("template", "simhash"))

# The members of these kinds have roles in place of parameter names. Each role contains the next, so
# a group is one cluster, and a leading member represents it.
LED_KINDS = ("simhash", "text", "page")
LEADING, FOLLOWING, REPEATING = ("counts", "leads"), ("counts",), ()
_PLACES_A_QUERY = 3000


class MemberRow(NamedTuple):
    group_key: bytes
    names_key: int
    place: int
    weight: int
    names: str


def kept_set_of(kind: str) -> KeptSet:
    return DOCUMENTS if kind == "text" else URLS


def group_key(address: str, mark: bytes) -> bytes:
    return fingerprint(address)[:15] + mark


def page_group(representative: int) -> bytes:
    return group_key(str(representative), PAGE)


@lru_cache(maxsize=4096)
def stored_names(names: Names) -> tuple[int, str]:
    # Ended, not joined, by `&`: the empty name is not the same as no name.
    text = "".join(f"{name}&" for name in names)
    return short_key(text), text


def names_from(text: str) -> Names:
    return tuple(text.split("&")[:-1])


def weight_of(place: int) -> int:
    return crc32(b"%d" % (place * 0x9E3779B1)) >> 1


def row_with_role(group: bytes, role: Names, place: int) -> MemberRow:
    key, text = stored_names(role)
    return MemberRow(group, key, place, weight_of(place), text)


def store_members(clustering: Clustering, rows: list[MemberRow]) -> None:
    bulk.insert(Member, clustering.pk, " ".join(MemberRow._fields), rows, bulk.or_skip(Member))


def remove_members(clustering: Clustering, group: bytes, places: Iterable[int]) -> None:
    """Take places out of a group of one of the led kinds."""
    roles = [stored_names(role)[0] for role in (LEADING, FOLLOWING, REPEATING)]
    rows = Member.objects.filter(clustering=clustering, group_key=group, names_key__in=roles)
    for some in batched(places, _PLACES_A_QUERY):
        rows.filter(place__in=some).delete()


def mark_dirty(clustering: Clustering, groups: set[bytes]) -> None:
    rows = [(group,) for group in sorted(groups)]
    bulk.insert(DirtyGroup, clustering.pk, "group_key", rows, bulk.or_skip(DirtyGroup))


def clusterable(collection: Collection, places: Several[int]) -> list[int]:
    """Return the places that hold a URL which is a plain GET and was not taken out."""
    if not places:
        return []
    return sorted(plain_urls_among(collection, places) - taken_out(collection))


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
