"""Reads the stored verdicts and advice, and sums them up for each cluster."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection as Several
from collections.abc import Mapping, Sequence
from typing import TypeVar

from dedupsite.catalog.decisions import URLS
from dedupsite.catalog.models import NO_STAND_IN, Collection
from dedupsite.db import bulk
from dedupsite.review.clustering.groups import picked
from dedupsite.review.models import ASK, DROP, LEAVE, Clustering, PageMatch
from similarity.keep import Choice
from similarity.pages.evidence import NO_RESPONSE
from similarity.pages.verdicts import Summary, Verdict, differ

K = TypeVar("K")


def verdicts_at(clustering: Clustering, places: Several[int]) -> dict[int, Verdict]:
    """Pages are known by their representatives' places."""
    rows = bulk.rows_at(PageMatch, clustering.pk, places, "page", "evidence", "content", "title")
    found = {place: Verdict(page, reason, 0, *marks) for place, page, reason, *marks in rows}
    return {place: found.get(place) or Verdict(place, NO_RESPONSE) for place in places}


def advised_choices(
    collection: Collection, clustering: Clustering, places: Several[int]
) -> list[Choice]:
    """Return what advice would drop of the URLs at these places, given what is kept or picked."""
    keyspace = collection.keyspace_id
    rows = bulk.rows_at(PageMatch, clustering.pk, places, "stand_in", "reason")
    rows = sorted(row for row in rows if row[0] != row[1])
    picks = picked(collection) if rows else {}
    rows = [row for row in rows if row[0] not in picks]
    kept = URLS.kept_among(keyspace, {place for row in rows for place in row[:2]})
    needed = URLS.relied_on(keyspace, [place for place, to, _ in rows if to == NO_STAND_IN])
    going: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    for place, stand_in, reason in rows:
        if place in kept and (stand_in in kept if stand_in != NO_STAND_IN else place not in needed):
            going[stand_in, reason].append(place)
    return [Choice([to] * (to != NO_STAND_IN), some, why) for (to, why), some in going.items()]


def summaries(
    collection: Collection, clustering: Clustering, clusters: Mapping[K, Sequence[int]]
) -> dict[K, tuple[int, str]]:
    """Return each cluster's `advice` and `verdicts`. Members have the representative first."""
    firsts = URLS.firsts(
        collection.keyspace_id, {p for places in clusters.values() for p in places}
    )
    kept = URLS.kept_among(collection.keyspace_id, set(firsts.values()))
    choices = advised_choices(collection, clustering, kept)
    going = {place: choice.reason for choice in choices for place in choice.dropped}
    verdicts, found = verdicts_at(clustering, kept), {}
    for key, places in clusters.items():
        urls = [url for url in dict.fromkeys(map(firsts.get, places)) if url and url in kept]
        drops = Counter(going[url] for url in urls if url in going)
        # One of each page, which is also what stands for a member that goes.
        pages = list({verdicts[url].page: verdicts[url] for url in urls}.values())
        staying = {verdicts[url].page for url in urls if url not in going}
        others = [page for page in pages[1:] if page.page in staying]
        different = sum(differ(page, pages[0]) for page in others)
        if drops or different:
            apart = all(page.content for page in pages) or _have_own_titles(pages)
            advice = DROP if drops else LEAVE if apart and clustering.purpose == "pages" else ASK
            summary = Summary(dict(drops.most_common()), different, len(others) - different)
            found[key] = advice, json.dumps(summary)
    return found


def _have_own_titles(pages: list[Verdict]) -> bool:
    return len({page.title for page in pages} - {0}) == len(pages)
