"""Groups, from which clusters are formed: their keys, their rows, and which records can join."""

from collections.abc import Collection as Several
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from django.utils.translation import gettext_noop

from dedupsite.catalog.decisions import DOCUMENTS, URLS, KeptSet
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import plain_urls_among, without_text
from dedupsite.db import bulk
from dedupsite.review.models import Clustering, DirtyGroup, Member
from dedupsite.review.protected import taken_out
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
KIND_OF |= {TEXT: "text", PAGE: "page"}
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
