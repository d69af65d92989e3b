"""All that is known of a crawl's distinct URLs, from which each report is made."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from filters.responses import ODD
from filters.rules import Rules
from filters.urls.canonical import host_of
from similarity.analysis.analyze import SiteReport
from similarity.analysis.results import Decisions, analyze_sites, judged_urls
from similarity.analysis.sites import DistinctUrl, Options, Source
from similarity.audit.links import links_of
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit
from similarity.traps.find import Found, narrowed_traps

PAGES, COPIES, ERRORS, TRAPS = SORTS = ("pages", "copies", "errors", "traps")


def sort_of(url: DistinctUrl, is_in_trap: bool) -> str:
    """Each URL counts once, as the first of a trap, an error, a copy and a page."""
    if is_in_trap:
        return TRAPS
    status = url.response.status if url.response else None
    if status is not None and (status == ODD or status >= 400):
        return ERRORS
    return COPIES if url.redirects_to_site or url.verdict.page != url.id else PAGES


@dataclass
class Survey:
    """Every URL is evidence, but only those at the positions `shown` are reported."""

    visits: Sequence[Visit]
    verdicts: Sequence[Verdict]
    rules: Rules
    shown: Sequence[int]
    dropped: Mapping[int, int | None]  # Those not kept, each with any stand-in.
    traps: Sequence[Found] = ()
    sorts: Sequence[str] = ()
    links: Mapping[str, bool] = field(default_factory=dict)  # Of kept pages. True if embedded.

    @cached_property
    def trapped(self) -> dict[int, Found]:
        return {position: found for found in self.traps for position in found.members}

    @property
    def is_fetched(self) -> bool:
        return any(self.visits[position].response for position in self.shown)

    def hosts(self) -> dict[str, Counter[str]]:
        """Return each host's URLs by sort, the largest first."""
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for position in self.shown:
            counts[host_of(self.visits[position].canonical)][self.sorts[position]] += 1
        return dict(sorted(counts.items(), key=lambda host: -host[1].total()))

    def copies(self) -> Iterable[tuple[int, int]]:
        """Yield each dropped URL that is the same page as its stand-in, with that."""
        for position in self.shown:
            to = self.dropped.get(position)
            if to is not None and self.verdicts[position].page == self.verdicts[to].page:
                yield position, to


def survey_of(
    source: Source,
    options: Options,
    is_shown: Callable[[DistinctUrl], bool],
    decisions: Decisions,
    with_links: bool = True,
) -> Survey:
    """It holds every distinct URL in memory, at about a kilobyte each.

    Only robots.txt needs the links, for which every kept page is read once more.
    """
    all_traps: list[Found] = []

    def noting_traps(report: SiteReport) -> SiteReport:
        all_traps.extend(report.traps())
        return report

    reports = map(noting_traps, analyze_sites(source, options))
    urls = sorted(judged_urls(reports, options), key=lambda url: url.id)
    positions = {url.id: position for position, url in enumerate(urls)}
    shown = {url.id: position for position, url in enumerate(urls) if is_shown(url)}
    traps = narrowed_traps(all_traps, shown)
    trapped = {member for found in traps for member in found.members}
    stand_ins = {
        url.id: removal.stand_in
        for url in urls
        if (removal := decisions.removal(url.id, url.verdict.stand_in, url.verdict.reason))
    }

    def kept_for(number: int | None) -> int | None:
        while number in stand_ins:
            number = stand_ins[number]
        return None if number is None else positions.get(number)

    kept_pages = (url.visit for url in urls if url.visit and url.id not in stand_ins)
    return Survey(
        [url.visit or Visit(url.url, url.canonical) for url in urls],
        [url.verdict.renumbered(positions) for url in urls],
        options.rules,
        list(shown.values()),
        {positions[number]: kept_for(number) for number in stand_ins},
        [found._replace(members=[positions[n] for n in found.members]) for found in traps],
        [sort_of(url, url.id in trapped) for url in urls],
        links_of(source, kept_pages) if with_links else {},
    )
