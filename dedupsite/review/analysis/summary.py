"""Counts what is off a collection's clean list, and what stays for want of evidence."""

from collections import Counter
from typing import NamedTuple

from django.utils.translation import gettext_noop

from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import (
    addresses_at,
    count_kept_except_bare_urls,
    count_probable_copies,
    count_verdicts,
)
from similarity.pages.evidence import NO_RESPONSE, PROBABLE_COPY
from similarity.pages.forms import url_pattern

DECIDED = gettext_noop("a decision or a policy")


class ProbableCopies(NamedTuple):
    urls: int
    pattern: str  # The one that has the most.
    urls_with_pattern: int


class Summary(NamedTuple):
    kept: int
    drops: dict[str, int]  # These two are by reason, the most frequent first.
    doubts: dict[str, int]  # Without the probable copies.
    kinds: dict[str, int]  # These two are of the kept URLs.
    probable_copies: ProbableCopies | None


def summary_of(collection: Collection) -> Summary:
    """The collection must have its totals."""
    kept: int = collection.kept  # type: ignore[attr-defined]
    drops, doubts, kinds = Counter[str](), Counter[str](), Counter[str]()
    for fate, reason, kind, count in count_verdicts(collection.keyspace_id):
        if fate == "dropped":
            drops[reason] += count
        if fate == "kept" and reason not in ("", PROBABLE_COPY):
            doubts[reason] += count
        if fate in ("kept", "spared") and kind:
            kinds[kind] += count
    drops[DECIDED] = collection.keyspace.dropped - drops.total()
    if collection.purpose != "endpoints":
        doubts[NO_RESPONSE] += kept - count_kept_except_bare_urls(
            collection.pk, collection.keyspace_id
        )
    return Summary(
        kept, _most_first(drops), _most_first(doubts), _most_first(kinds), _copies(collection)
    )


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict((+counts).most_common())


def _copies(collection: Collection) -> ProbableCopies | None:
    patterns = count_probable_copies(collection.keyspace_id)
    most = max((count for count, _ in patterns), default=0)
    urls = addresses_at(collection.pk, [place for count, place in patterns if count == most])
    if not urls:
        return None
    pattern = min(url_pattern(collection.rules.canonical(url)) for url in urls.values())
    return ProbableCopies(sum(count for count, _ in patterns), pattern, most)
