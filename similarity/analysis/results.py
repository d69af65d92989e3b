"""From the sites' reports to a list: the second pass, and what people decided."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from similarity.analysis.analyze import SiteReport, analyze
from similarity.analysis.cross_site import follow_cross_site_redirects
from similarity.analysis.sites import DistinctUrl, Options, Source
from similarity.analysis.unfetched import rank_of


class Removal(NamedTuple):
    stand_in: int | None  # None if it is excluded.
    reason: str


class Decisions(NamedTuple):
    """What people and their policies chose. Whatever stands in for a dropped URL is `kept`."""

    dropped: Mapping[int, Removal] = {}
    kept: Collection[int] = ()
    dropped_texts: Collection[int] = ()  # Records that give no document, though their URL may stay.

    def removal(self, number: int, stand_in: int | None, reason: str) -> Removal | None:
        """Return why a URL with this verdict is off the clean list. A decision always wins."""
        if number in self.dropped:
            return self.dropped[number]
        if stand_in == number or number in self.kept:
            return None
        # An excluded URL can stand for no other.
        if (
            stand_in is not None
            and stand_in in self.dropped
            and self.dropped[stand_in].stand_in is None
        ):
            return None
        return Removal(stand_in, reason)


def analyze_sites(source: Source, options: Options) -> Iterator[SiteReport]:
    return (analyze(site, options) for site in source.sites())


def judged_urls(reports: Iterable[SiteReport], options: Options) -> Iterator[DistinctUrl]:
    """Yield each distinct URL of all the sites with its final verdict, in no set order."""
    return with_final_verdicts(chain.from_iterable(map(SiteReport.urls, reports)), options)


def with_final_verdicts(
    urls: Iterable[DistinctUrl], options: Options, targets: Container[str] | None = None
) -> Iterator[DistinctUrl]:
    """Follow the redirects between sites, given the URLs of all their reports.

    Given the `targets` of all redirects, it need not hold the other fetched URLs in memory.
    """
    fetched: dict[str, DistinctUrl] = {}
    leaving: list[DistinctUrl] = []
    for url in urls:
        if url.visit and (targets is None or url.canonical in targets):
            fetched[url.canonical] = url
        if url.redirects_to_site:
            leaving.append(url)
        else:
            yield url
    yield from follow_cross_site_redirects(
        leaving, lambda wanted: filter(None, map(fetched.get, wanted)), options
    )


def preference_ranks(source: Source, options: Options) -> dict[int, int]:
    """Return the rank of each record's URL, the most preferred first."""
    ranked = sorted(
        (rank_of(url, report.ranking), url.id, url.duplicates)
        for report in analyze_sites(source, options)
        for url in report.urls()
    )
    return {n: rank for rank, (_, first, later) in enumerate(ranked) for n in (first, *later)}
