"""Goes through all of a site's URLs in bounded memory, and judges those with no response.

Such a URL goes only if it differs from another in nothing but known noise, which a key shows.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from filters.rules import Rules
from similarity.analysis.buckets import Buckets
from similarity.analysis.sites import DistinctUrl, Record, Site
from similarity.pages import evidence
from similarity.pages.forms import comparison_key
from similarity.pages.ranking import Rank, Ranking
from similarity.pages.verdicts import Verdict

RECORDS_PER_PARTITION = 200_000

Keyed = tuple[str, Record]


class Partitions:
    """A site's records in parts that fit in memory. Records with one key are in one part."""

    def __init__(self, site: Site, rules: Rules) -> None:
        self._site, self._rules = site, rules
        self._count = -(-site.size // RECORDS_PER_PARTITION)

    def __iter__(self) -> Iterator[Iterable[Keyed]]:
        return map(self._buckets.read, range(self._count))

    def spellings(self) -> Iterator[str]:
        """Yield each canonical form with no rules, once."""
        for partition in self:
            yield from {record[3] for _, record in partition}

    @cached_property
    def _buckets(self) -> Buckets[int, Keyed]:
        buckets, count = Buckets[int, Keyed](), self._count
        keyed = ((comparison_key(r[4], self._rules), r) for r in self._site.records())
        buckets.extend((hash(each[0]) % count, each) for each in keyed)
        return buckets


class _Spellings(NamedTuple):
    key: str
    first_id: int
    listed: Record


def judge_distinct_urls(
    partitions: Partitions, fetched: Mapping[str, DistinctUrl], ranking: Ranking, rules: Rules
) -> Iterator[DistinctUrl]:
    """Yield every distinct URL with its duplicates, those of `fetched` too."""
    pages = _best_fetched_pages(fetched, ranking, rules)
    for partition in partitions:
        urls, duplicates = _distinct(partition, ranking)
        best: dict[str, _Spellings] = {}
        for canonical, own in urls.items():
            if canonical not in fetched and (other := best.setdefault(own.key, own)) is not own:
                best[own.key] = min(other, own, key=lambda each: _rank(each.listed, ranking))
        for canonical, (key, number, listed) in urls.items():
            later = duplicates.get(canonical, ())
            if canonical in fetched:
                yield fetched[canonical]._replace(duplicates=later)
                continue
            if page := pages.get(key):
                verdict = page._replace(evidence=evidence.BARE_NOISE, reason=evidence.BARE_NOISE)
            else:
                stand_in = best[key].first_id
                reason = evidence.NO_RESPONSE if stand_in == number else evidence.BARE_NOISE
                verdict = Verdict(stand_in, reason, stand_in, reason)
            yield DistinctUrl(number, listed[0], listed[2], canonical, verdict, None, later)


def _distinct(
    partition: Iterable[Keyed], ranking: Ranking
) -> tuple[dict[str, _Spellings], Mapping[str, "array[int]"]]:
    urls: dict[str, _Spellings] = {}
    duplicates = defaultdict[str, "array[int]"](lambda: array("q"))
    for key, record in partition:
        number, _, _, spelling, canonical = record
        if (known := urls.get(canonical)) is None:
            urls[canonical] = _Spellings(key, number, record)
            continue
        duplicates[canonical].append(number)
        # Records that are equal with no rules ask the server for the same thing.
        if spelling != known.listed[3] and _rank(record, ranking) < _rank(known.listed, ranking):
            urls[canonical] = known._replace(listed=record)
    return urls, duplicates


def _rank(record: Record, ranking: Ranking) -> Rank:
    return ranking.of_unfetched(record[0], record[2], record[3])


def _best_fetched_pages(
    fetched: Mapping[str, DistinctUrl], ranking: Ranking, rules: Rules
) -> dict[str, Verdict]:
    best: dict[str, DistinctUrl] = {}
    for url in fetched.values():
        if url.visit and url.visit.is_page:
            key = comparison_key(url.canonical, rules)
            if (other := best.setdefault(key, url)) is not url:
                best[key] = min(other, url, key=lambda each: rank_of(each, ranking))
    return {key: url.verdict for key, url in best.items()}


def rank_of(url: DistinctUrl, ranking: Ranking) -> Rank:
    if url.visit:
        return ranking.of_visit(url.visit)
    return ranking.of_unfetched(url.listed, url.url, url.canonical)
