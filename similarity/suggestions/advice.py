"""Turns a site's traps and copy forms into advice under which a crawl still reaches every page."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from filters.rules import Rules
from filters.rules.advice import Advice, merged_traps
from filters.traps import CALENDAR, MARKS, PAGINATION, Trap, parts_of, this_month
from filters.urls.canonical import InvalidURL, canonical_url, host_of
from filters.urls.spelling import mask_credentials
from similarity.analysis.analyze import SiteReport
from similarity.analysis.sites import site_of
from similarity.audit.links import resolved_links
from similarity.pages.forms import with_rules
from similarity.pages.redirects import redirect_target
from similarity.pages.visits import Visit
from similarity.suggestions.copies import Fetched, learn_copy_forms
from similarity.traps.find import ENDLESS, FAR_AHEAD, Found

LIST_GROWTH = 2  # A list may grow to this many times its pages before the trap cuts it short.

Links = dict[str, list[str]]
Parents = dict[str, str | None]


def learn_advice(report: SiteReport, held: Advice) -> Advice:
    """`report` is under no rules. `held` has the rules, and the advice of earlier crawls.

    The result has the site's new copy forms and all its traps, of which held ones may be widened.
    """
    fetched = report.fetched
    visits = {url.id: url.visit for url in fetched.values() if url.visit}
    found = report.traps() if fetched else []
    traps = [_for_later(each.trap, visits.values()) for each in found if _is_proved(each, visits)]
    traps += [t for t in held.traps if site_of(host_of(t.pattern)) == report.site.name]
    advice = Advice(
        held.rules, merged_traps(traps), frozenset(learn_copy_forms(fetched, held.rules))
    )
    if not (advice.traps or advice.copies):
        return advice
    empty = {number for each in found if each.trap.kind in MARKS for number in each.members}
    pages = {url.verdict.page for url in fetched.values() if url.id not in empty}
    pages &= {number for number, visit in visits.items() if visit.is_page}
    return _reaching(pages, advice, fetched, _links(report))


def _is_proved(found: Found, visits: dict[int, Visit]) -> bool:
    """A session's id is a matter for the rules."""
    trap, known = found.trap, [visits[n] for n in found.members if n in visits]
    answered = sum(bool(visit.outline) or not visit.is_page for visit in known)
    return (
        trap.kind in MARKS
        and found.reason not in (ENDLESS, FAR_AHEAD)
        and 2 * answered >= len(found.members)
        and mask_credentials(trap.pattern) == trap.pattern
    )


def _for_later(trap: Trap, visits: Iterable[Visit]) -> Trap:
    """Leave open what was empty in this crawl, but will not stay so."""
    if trap.kind == PAGINATION:
        return trap.leaving(LIST_GROWTH * trap.high)
    if trap.kind != CALENDAR:
        return trap
    times = (visit.response.time for visit in visits if visit.response and visit.response.time)
    time = max(times, default="")
    month = 12 * int(time[:4]) + int(time[4:6]) - 1 if time else this_month()
    return trap.leaving(month) if trap.high else trap._replace(low=month, high=month)


def _reaching(pages: set[int], advice: Advice, fetched: Fetched, links: Links) -> Advice:
    """Replay the crawl, and clear the way to each page that the advice would lose."""
    parents: Parents = {}
    for url in fetched:  # One to which no earlier page leads came from a link that is not known.
        _follow([url], links, parents, lambda link: link)
    starts = [url for url, parent in parents.items() if parent is None]
    while True:
        reached: Parents = {}
        _follow(starts, links, reached, _fetched_under(advice, fetched))
        lost = pages - {fetched[url].verdict.page for url in reached}
        ways: dict[str, None] = {}
        for url in parents:
            if (page := fetched[url].verdict.page) in lost and fetched[url].id == page:
                ways |= dict.fromkeys(_way_to(url, parents, reached, ways))
        if (milder := _letting_through(ways, advice)) == advice:
            return advice
        advice = milder


def _fetched_under(advice: Advice, fetched: Fetched) -> Callable[[str], str | None]:
    @cache
    def fetched_for(url: str) -> str | None:
        original = advice.original_of(url) or url
        if advice.trap_of(url) or advice.trap_of(original):
            return None
        return original if original in fetched else url

    return fetched_for


def _follow(
    starts: list[str], links: Links, parents: Parents, fetched_for: Callable[[str], str | None]
) -> None:
    """Add each URL that a breadth-first crawl fetches to `parents`."""
    queue: deque[tuple[str | None, list[str]]] = deque([(None, starts)])
    while queue:
        parent, urls = queue.popleft()
        for url in map(fetched_for, urls):
            if url and url not in parents:
                parents[url] = parent
                queue.append((url, links[url]))


def _way_to(
    url: str | None, parents: Parents, reached: Parents, known: dict[str, None]
) -> Iterator[str]:
    while url and url not in reached and url not in known:
        yield url
        url = parents[url]


def _letting_through(urls: Iterable[str], advice: Advice) -> Advice:
    numbers: dict[tuple[str, str], list[int]] = {}
    copies = set(advice.copies)
    for url in urls:
        copies -= {form for form in copies if form.applied(url)}
        for spelling in (url, with_rules(url, advice.rules)):
            for kind, mark_of in MARKS.items():
                if mark := mark_of(*parts_of(spelling)):
                    numbers.setdefault((kind, mark[0]), []).append(mark[1])
    traps = (t.leaving(t.low, *numbers.get((t.kind, t.pattern), ())) for t in advice.traps)
    return replace(advice, traps=frozenset(traps), copies=frozenset(copies))


def _links(report: SiteReport) -> Links:
    """Return the fetched URLs to which each one links or redirects."""
    fetched, no_rules = report.fetched, Rules()

    @cache
    def known(link: str) -> str | None:
        with suppress(InvalidURL):
            if url := fetched.get(canonical_url(link)):
                return url.canonical
        return None

    visits = [url.visit for url in fetched.values() if url.visit]
    links: Links = {url: [] for url in fetched}
    for visit in visits:
        if (target := redirect_target(visit, no_rules)) in fetched:
            links[visit.canonical].append(target)
    pages = [visit for visit in visits if visit.outline]
    for page, outline in zip(pages, report.site.load(p.outline for p in pages), strict=True):
        targets = (known(link) for link, _ in resolved_links([page], [outline]))
        links[page.canonical] += sorted({*filter(None, targets)})
    return links
