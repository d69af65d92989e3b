"""Analyses one site. It is pure: the same records and options always give the same report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from similarity.analysis.endpoints import one_for_each_endpoint
from similarity.analysis.fetched import identify_visits, judge_fetched_urls
from similarity.analysis.sites import DistinctUrl, Options, Site
from similarity.analysis.unfetched import Partitions, judge_distinct_urls
from similarity.pages.forms import origin_of
from similarity.pages.main_content import ContentReader
from similarity.pages.ranking import Ranking
from similarity.pages.sites import study_responses
from similarity.pages.visits import Visit
from similarity.traps.find import Found, find_traps


@dataclass
class SiteReport:
    """Only the fetched URLs are held in memory. The rest are worked out as they are asked for."""

    site: Site
    options: Options
    partitions: Partitions
    ranking: Ranking
    fetched: dict[str, DistinctUrl]  # By canonical form.

    def reader_of(self, visit: Visit) -> ContentReader | None:
        """Return what reads the main content of that page, unless its site has no markup."""
        return self._readers.get(origin_of(visit.url_without_tracking))

    @cached_property
    def _readers(self) -> dict[str, ContentReader]:
        pages = defaultdict[str, list[Visit]](list)
        for url in self.fetched.values():
            if url.visit and url.visit.outline and url.visit.is_page:
                pages[origin_of(url.visit.url_without_tracking)].append(url.visit)
        return {origin: ContentReader(own, self.site.load) for origin, own in pages.items()}

    def urls(self) -> Iterator[DistinctUrl]:
        """Yield each distinct URL once, in no set order."""
        if self.options.purpose == "endpoints":
            return one_for_each_endpoint(self._pages, self.ranking, self.options)
        if (purpose := self.options.purpose) == "content":
            return (url._replace(verdict=url.verdict.for_purpose(purpose)) for url in self._pages())
        return self._pages()

    def traps(self) -> list[Found]:
        """The members are ids. It holds the site's distinct URLs in memory."""
        firsts: dict[str, tuple[int, str]] = {}
        for records in (self.site.records(), self.site.requests):
            for number, written, _, _, canonical in records:
                if canonical not in firsts:
                    firsts[canonical] = number, written
        canonicals = sorted(firsts, key=firsts.__getitem__) if self.site.requests else [*firsts]
        visits = {
            position: visit
            for position, canonical in enumerate(canonicals if self.fetched else ())
            if canonical in self.fetched and (visit := self.fetched[canonical].visit)
        }
        found = []
        for trap in find_traps(canonicals, visits, self.site.load):
            ids, urls = zip(*(firsts[canonicals[n]] for n in trap.members), strict=True)
            found.append(trap._replace(members=list(ids), urls=list(urls)))
        return found

    def _pages(self) -> Iterator[DistinctUrl]:
        return judge_distinct_urls(self.partitions, self.fetched, self.ranking, self.options.rules)


def analyze(site: Site, options: Options) -> SiteReport:
    """The evidence is read with no rules applied, so a rule takes none of it away."""
    partitions = Partitions(site, options.rules)
    visits, first_ids = identify_visits(site, options.rules)
    variations = study_responses(visits, site.load)
    ranking = Ranking(visits, partitions.spellings, options.prefer)
    fetched = judge_fetched_urls(site, visits, first_ids, variations, ranking, options.rules)
    return SiteReport(site, options, partitions, ranking, fetched)
