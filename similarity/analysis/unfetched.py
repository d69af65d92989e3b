"""Goes through all of a site's URLs in bounded memory, and judges those with no response.

Such a URL goes only if it differs from another in tracking, or in a way that the site's responses
show not to matter.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from filters.rules import Rules
from similarity.analysis.buckets import Buckets
from similarity.analysis.sites import DistinctUrl, Record, Site
from similarity.pages.copies.twins import Twins
from similarity.pages.evidence import BARE_NOISE, NO_RESPONSE, TWIN
from similarity.pages.forms import comparison_key, origin_of, with_rules
from similarity.pages.ranking import Rank, Ranking
from similarity.pages.sites import Habits
from similarity.pages.verdicts import Verdict

RECORDS_PER_PARTITION = 200_000
_NO_HABITS = Habits()

Keyed = tuple[str, Record]


class Partitions:
    """A site's records in parts that fit in memory. Records with one key are in one part."""

    def __init__(self, site: Site, rules: Rules) -> None:
        self._site, self._rules = site, rules
        self._count = -(-site.size // RECORDS_PER_PARTITION)

    def __iter__(self) -> Iterator[Iterable[Keyed]]:
        return map(self._buckets.read, range(self._count))

    def count_origins(self) -> Counter[str]:
        """Count the distinct canonical forms with no rules."""
        counts = Counter[str]()
        for partition in self:
            counts.update(map(origin_of, {record[3] for _, record in partition}))
        counts.update({origin: self._site.skipped_urls.get(origin, 0) for origin in counts})
        return counts

    @cached_property
    def _buckets(self) -> Buckets[int, Keyed]:
        buckets, count = Buckets[int, Keyed](), self._count
        keyed = ((comparison_key(r[4], self._rules), r) for r in self._site.records())
        if count == 1:
            buckets.add(0, list(keyed))
        else:
            buckets.extend((hash(each[0]) % count, each) for each in keyed)
        return buckets


_Url = tuple[str, int, Record]  # Its key, the id of its first record, and its best record.


def judge_distinct_urls(
    partitions: Partitions,
    fetched: Mapping[str, DistinctUrl],
    ranking: Ranking,
    rules: Rules,
    habits: Mapping[str, Habits],
) -> Iterator[DistinctUrl]:
    """Yield every distinct URL with its duplicates, those of `fetched` too."""
    pages = _fetched_pages(fetched, ranking, rules)
    for partition in partitions:
        urls, duplicates = _distinct(partition, ranking)
        firsts, alike = dict[str, _Url](), dict[str, list[_Url]]()
        for canonical, own in urls.items():
            if canonical in fetched:
                continue
            if (first := firsts.setdefault(key := own[0], own)) is not own:
                alike.setdefault(key, [first]).append(own)
            elif key in pages:
                alike[key] = [own]
        verdicts: dict[int, Verdict] = {}
        for key, group in alike.items():
            twins = (habits.get(origin_of(key)) or _NO_HABITS).twins
            group.sort(key=lambda each: _rank(each[2], ranking))
            verdicts.update(_judge_alike(group, pages.get(key, ()), twins, rules))
        for canonical, (_, number, listed) in urls.items():
            later = duplicates.get(canonical, ())
            if canonical in fetched:
                yield fetched[canonical]._replace(duplicates=later)
                continue
            verdict = verdicts.get(number) or Verdict(number, NO_RESPONSE, number, NO_RESPONSE)
            yield DistinctUrl(number, listed[0], listed[2], canonical, verdict, None, later)


def _judge_alike(
    group: list[_Url], pages: Sequence[DistinctUrl], twins: Twins, rules: Rules
) -> Iterator[tuple[int, Verdict]]:
    """They differ at most in tracking, scheme, `www.` and index file. The best come first."""
    best = {with_rules(twins.key(page.canonical), rules): page.verdict for page in reversed(pages)}
    for _, number, listed in group:
        key = with_rules(twins.key(listed[4]), rules)
        if key in best:
            yield number, best[key]._replace(evidence=BARE_NOISE, reason=BARE_NOISE)
        else:
            doubt = TWIN if best else NO_RESPONSE
            best[key] = Verdict(number, doubt, number, doubt)
            yield number, best[key]


def _distinct(
    partition: Iterable[Keyed], ranking: Ranking
) -> tuple[dict[str, _Url], Mapping[str, "array[int]"]]:
    urls: dict[str, _Url] = {}
    duplicates = defaultdict[str, "array[int]"](lambda: array("q"))
    for key, record in partition:
        number, _, _, spelling, canonical = record
        if (known := urls.get(canonical)) is None:
            urls[canonical] = key, number, record
            continue
        duplicates[canonical].append(number)
        # Records that are equal with no rules ask the server for the same thing.
        _, first_id, listed = known
        if spelling != listed[3] and _rank(record, ranking) < _rank(listed, ranking):
            urls[canonical] = key, first_id, record
    return urls, duplicates


def _rank(record: Record, ranking: Ranking) -> Rank:
    return ranking.of_unfetched(record[0], record[2], record[3])


def _fetched_pages(
    fetched: Mapping[str, DistinctUrl], ranking: Ranking, rules: Rules
) -> dict[str, list[DistinctUrl]]:
    """Return them by key, the best first."""
    pages: dict[str, list[DistinctUrl]] = {}
    for url in sorted(fetched.values(), key=lambda each: rank_of(each, ranking)):
        if url.visit and url.visit.is_page:
            pages.setdefault(comparison_key(url.canonical, rules), []).append(url)
    return pages


def rank_of(url: DistinctUrl, ranking: Ranking) -> Rank:
    if url.visit:
        return ranking.of_visit(url.visit)
    return ranking.of_unfetched(url.listed, url.url, url.canonical)
