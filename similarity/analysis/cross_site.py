"""The second pass, which follows the redirects that lead from one site to another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from similarity.analysis.sites import DistinctUrl, Options
from similarity.pages import kinds
from similarity.pages.evidence import WALL
from similarity.pages.forms import comparison_key
from similarity.pages.redirects import LONGEST_CHAIN, Targets, follow_redirects, redirect_target

# Takes canonical forms, and gives those URLs that were fetched, as their sites judged them.
Lookup = Callable[[set[str]], Iterable[DistinctUrl]]


def follow_cross_site_redirects(
    starts: Sequence[DistinctUrl], lookup: Lookup, options: Options
) -> Iterator[DistinctUrl]:
    """Yield the starts with their final verdicts.

    They must all be given together, since many redirects to one page show that it is a wall.
    """
    urls = _chains_from(starts, lookup, options)
    visits = [
        replace(url.visit, url_without_tracking=comparison_key(url.canonical, options.rules))
        for url in urls
        if url.visit
    ]
    first_of_page: dict[int, int] = {}
    pages = {n: first_of_page.setdefault(url.verdict.page, n) for n, url in enumerate(urls)}
    ends = follow_redirects(visits, Targets(visits, options.rules), pages)
    start_ids = {url.id for url in starts}
    for position, url in enumerate(urls):
        if url.id in start_ids:
            end, reason = ends[position]
            page = url.id if end == position else urls[end].verdict.page
            kind = kinds.WALL * (reason == WALL) if end == position else urls[end].verdict.kind
            verdict = url.verdict._replace(page=page, evidence=reason, kind=kind)
            if options.purpose != "endpoints":
                verdict = verdict._replace(stand_in=page, reason=reason).for_purpose(
                    options.purpose
                )
            yield url._replace(verdict=verdict)


def _chains_from(
    starts: Sequence[DistinctUrl], lookup: Lookup, options: Options
) -> list[DistinctUrl]:
    reached, latest = {url.canonical: url for url in starts}, list(starts)
    for _ in range(LONGEST_CHAIN + 1):
        targets = {redirect_target(url.visit, options.rules) for url in latest if url.visit}
        if not (targets := targets - reached.keys() - {""}):
            break
        latest = list(lookup(targets))
        reached |= {url.canonical: url for url in latest}
    return sorted(reached.values(), key=lambda url: url.id)
