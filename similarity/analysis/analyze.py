"""Analyses one site. It is pure: the same records and options always give the same report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

from similarity.analysis.endpoints import one_for_each_endpoint
from similarity.analysis.fetched import identify_visits, judge_fetched_urls
from similarity.analysis.requests import repeated_endpoints
from similarity.analysis.sites import DistinctUrl, Options, Site
from similarity.analysis.unfetched import Partitions, judge_distinct_urls
from similarity.pages.content.main_content import ContentReader
from similarity.pages.forms import origin_of, with_rules, without_noise
from similarity.pages.kinds import WALL
from similarity.pages.ranking import Ranking
from similarity.pages.sites import Habits, study_responses
from similarity.pages.visits import MAX_REPLACED_PAGES, Visit
from similarity.traps.find import Found, find_traps


@dataclass
class SiteReport:
    """Only the fetched URLs are held in memory. The rest are worked out as they are asked for."""

    site: Site
    options: Options
    partitions: Partitions
    ranking: Ranking
    fetched: dict[str, DistinctUrl]  # By canonical form.
    habits: dict[str, Habits]  # By origin.

    def reader_of(self, visit: Visit) -> ContentReader | None:
        """Return what reads the main content of that page, unless its site has no markup."""
        origin = origin_of(without_noise(visit.canonical))
        return self.habits[origin].reader if origin in self.habits else None

    def urls(self) -> Iterator[DistinctUrl]:
        """Yield each distinct URL once, in no set order."""
        if self.options.purpose == "endpoints":
            return one_for_each_endpoint(self._pages, self.ranking, self.options)
        if (purpose := self.options.purpose) == "content":
            return (url._replace(verdict=url.verdict.for_purpose(purpose)) for url in self._pages())
        return self._pages()

    def dropped_requests(self) -> Iterator[DistinctUrl]:
        """Yield those other than plain GETs that the purpose does not keep."""
        if self.options.purpose == "endpoints":
            yield from repeated_endpoints(self.site.requests, self.options)

    def traps(self) -> list[Found]:
        """The members are ids. It holds the site's distinct URLs in memory."""
        firsts: dict[str, tuple[int, str]] = {}
        for records in (self.site.records(), (own.record for own in self.site.requests)):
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
        for trap in find_traps(canonicals, visits, self.site.load, self.reader_of):
            ids, urls = zip(*(firsts[canonicals[n]] for n in trap.members), strict=True)
            found.append(trap._replace(members=list(ids), urls=list(urls)))
        return found

    def _pages(self) -> Iterator[DistinctUrl]:
        return judge_distinct_urls(
            self.partitions, self.fetched, self.ranking, self.options.rules, self.habits
        )


def analyze(site: Site, options: Options) -> SiteReport:
    """The evidence is read with no rules applied, so a rule takes none of it away.

    A URL whose latest answer is a wall is judged again, by the page that it gave before.
    """
    partitions = Partitions(site, options.rules)
    for walls_passed in count():
        visits, first_ids = identify_visits(site, options.rules)
        routes = [own for visit in visits if visit.routes for own in visit.routes.values()]
        habits = study_responses([*visits, *routes], site.load)
        ranking = Ranking(visits, partitions.count_origins, options.prefer)
        fetched = judge_fetched_urls(site, visits, first_ids, habits, ranking, options.rules)
        hidden = {
            visit.canonical: replace(site.visits[visit.canonical])
            for visit in visits
            if visit.replaced
            and fetched[with_rules(visit.canonical, options.rules)].verdict.kind == WALL
        }
        if not hidden or walls_passed == MAX_REPLACED_PAGES:
            break
        for visit in hidden.values():
            visit.go_back()
        site = site._replace(visits={**site.visits, **hidden})
    return SiteReport(site, options, partitions, ranking, fetched, habits)
