"""Sums up, for each cluster, what the analysis knows of its kept members."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from dedupsite.catalog.decisions import URLS
from dedupsite.catalog.models import Collection
from dedupsite.catalog.verdicts import stored_verdicts
from similarity.pages.verdicts import different_pages

K = TypeVar("K")


class Evidence(NamedTuple):
    different: int  # The pages that are known to differ from the first.
    distinct: int  # The members, if each is known to be a page of its own. Otherwise 0.


def evidence_of(collection: Collection, clusters: Mapping[K, Sequence[int]]) -> dict[K, Evidence]:
    """The members have the representative first. Those with no verdict may be left out."""
    keyspace = collection.keyspace_id
    firsts = URLS.firsts(keyspace, {place for places in clusters.values() for place in places})
    verdicts = stored_verdicts(keyspace, URLS.kept_among(keyspace, set(firsts.values())))
    found = {}
    for key, places in clusters.items():
        urls = dict.fromkeys(firsts[place] for place in places if place in firsts)
        own = [verdicts[url] for url in urls if url in verdicts]
        if different := different_pages(own):
            by_content = all(verdict.content for verdict in own)
            marks = {verdict.page if by_content else verdict.title for verdict in own} - {0}
            found[key] = Evidence(different, len(own) * (len(marks) == len(own)))
    return found
