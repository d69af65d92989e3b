"""Follows redirects within a crawl. No URL is ever requested."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ada_url import join_url

from filters.responses import Response
from filters.rules import Rules
from similarity.pages import evidence
from similarity.pages.forms import is_sign_in, path_of, url_pattern
from similarity.pages.visits import Visit

_PERMANENT = (301, 308)
_MAX_TEMPORARY = 2  # With more of them to one page, it is a wall.
LONGEST_CHAIN = 30


def target_of(url: str, written: str, rules: Rules) -> str:
    """Return the canonical form of an address that a response gave, or "" if it is invalid."""
    try:
        return rules.canonical(str(join_url(url, written)))
    except ValueError:
        return ""


def redirect_target(visit: Visit, rules: Rules) -> str:
    """Return the canonical form of the URL that it redirects to, or ""."""
    return target_of(visit.url, written, rules) if (written := _location(visit)) else ""


def _location(visit: Visit) -> str:
    response = visit.response
    return response.redirect if response and 200 <= (response.status or 0) < 400 else ""


def merge_response(visit: Visit, url: str, response: Response, outline: int, rules: Rules) -> None:
    """Give a URL the response of one of its records, which spelled it as `url`."""
    target = response.redirect and target_of(url, response.redirect, rules)
    if target == visit.canonical and response.succeeded:  # A table's "final URL", or a reload.
        target = ""
    redirect = target or response.redirect * (not response.succeeded)
    visit.answered(
        response._replace(redirect=redirect, outline=""), outline, target == visit.canonical
    )


class Targets:
    """Finds the visits that responses point at."""

    def __init__(self, visits: Sequence[Visit], rules: Rules) -> None:
        self._visits, self._rules, self._declared = visits, rules, dict[str, str]()
        fetched = ((visit.canonical, n) for n, visit in enumerate(visits) if visit.response)
        self.at = dict(fetched).get

    def declared(self, visit: Visit) -> str:
        """A canonical that is not absolute is too often wrong to count."""
        written = visit.response.canonical if visit.response else ""
        if not written[:8].lower().startswith(("http://", "https://")):
            return ""
        if written not in self._declared:
            self._declared[written] = target_of(visit.url, written, self._rules)
        return self._declared[written]

    def redirected(self, visit: Visit) -> int | None:
        return self.at(redirect_target(visit, self._rules))

    def unfetched_end(self, visit: Visit) -> str:
        """Return the URL at which its redirects leave these visits, or "" if they do not."""
        for _ in range(LONGEST_CHAIN + 1):
            if (position := self.at(target := redirect_target(visit, self._rules))) is None:
                return target
            visit = self._visits[position]
        return ""


def follow_redirects(
    visits: Sequence[Visit], targets: Targets, pages: Mapping[int, int]
) -> dict[int, tuple[int, str]]:
    """Return the page and the reason of each URL that redirects. `pages` has the merged ones'."""
    hops = {n: targets.redirected(visit) for n, visit in enumerate(visits) if _location(visit)}
    results: dict[int, tuple[int, str]] = {}
    temporary: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for start in hops:
        chain, end = [start], hops[start]
        while end in hops and len(chain) <= LONGEST_CHAIN:
            assert end is not None
            chain.append(end)
            end = hops[end]
        if end is None or not visits[end].is_page:
            results[start] = start, evidence.LOOP if end in hops else evidence.UNFETCHED
            continue
        results[start] = (page := pages.get(end, end)), evidence.REDIRECT
        for here, there in zip(chain, [*chain[1:], end], strict=True):
            if _is_detour(visits[here], visits[there]):
                temporary[page][start] = here
                break
    permalinks = _permalink_patterns(visits, temporary)
    for page, starts in temporary.items():
        others = {
            s: n for s, n in starts.items() if url_pattern(visits[n].canonical) not in permalinks
        }
        if _is_a_gate(visits[page]):
            results.update({start: (start, evidence.WALL) for start in starts})
        elif len({visits[here].url_without_tracking for here in others.values()}) > _MAX_TEMPORARY:
            results.update({start: (start, evidence.WALL) for start in others})
    return results


def _is_a_gate(page: Visit) -> bool:
    asks_for_password = page.content and page.content.traits.asks_for_password
    return bool(page.is_wall or asks_for_password or is_sign_in(page.canonical))


def _permalink_patterns(
    visits: Sequence[Visit], temporary: Mapping[int, dict[int, int]]
) -> set[str]:
    """Return the patterns of URLs that each lead to a page of their own, as links to posts do."""
    ends = defaultdict[str, Counter[str]](Counter)
    for page, starts in temporary.items():
        name = visits[page].title or path_of(visits[page].canonical)
        for here in starts.values():
            ends[url_pattern(visits[here].canonical)][name] += 1
    return {pattern for pattern, own in ends.items() if 2 * max(own.values()) < own.total()}


def _is_detour(here: Visit, there: Visit) -> bool:
    """Say whether a redirect is temporary, and leads to another path."""
    assert here.response
    paths = {path_of(visit.url_without_tracking).rstrip("/").lower() for visit in (here, there)}
    return here.response.status not in _PERMANENT and len(paths) > 1
