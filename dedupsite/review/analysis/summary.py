"""Counts what is off a collection's clean list, and what stays for want of evidence."""

from collections import Counter
from typing import NamedTuple

from django.utils.translation import gettext_noop

from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import count_kept_except_bare_urls, count_reasons
from similarity.pages.evidence import NO_RESPONSE

DECIDED = gettext_noop("a decision or a policy")


class Summary(NamedTuple):
    kept: int
    drops: dict[str, int]  # These two are by reason, the most frequent first.
    doubts: dict[str, int]


def summary_of(collection: Collection) -> Summary:
    """The collection must have its totals."""
    kept: int = collection.kept  # type: ignore[attr-defined]
    drops, doubts = map(Counter, count_reasons(collection.keyspace_id))
    drops[DECIDED] = collection.keyspace.dropped - drops.total()
    if collection.purpose == "pages":
        doubts[NO_RESPONSE] += kept - count_kept_except_bare_urls(
            collection.pk, collection.keyspace_id
        )
    del doubts[""]
    return Summary(kept, dict((+drops).most_common()), dict((+doubts).most_common()))
