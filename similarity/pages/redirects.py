"""Follows redirects within a crawl. No URL is ever requested."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from ada_url import join_url

from filters.responses import Response
from filters.rules import Rules
from filters.urls.canonical import split_canonical
from similarity.pages import evidence
from similarity.pages.forms import leads_to_a_gate, path_of, url_pattern
from similarity.pages.visits import Fetch, Visit

_ORIGIN = re.compile(r"\A(?:https?:)?//[^/]*")
_PERMANENT = (301, 308)
_MAX_TEMPORARY = 2  # With more of them to one page, it is a wall.
LONGEST_CHAIN = 30  # Between sites. Within one, a chain can have any length.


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
    return (
        response.redirect
        if response and (response.succeeded or 300 <= (response.status or 0) < 400)
        else ""
    )


def merge_response(
    visit: Visit,
    url: str,
    response: Response,
    outline: int,
    rules: Rules,
    record: int | None = None,
) -> None:
    """Give a URL the response of one of its records, which spelled it as `url`."""
    target = response.redirect and target_of(url, response.redirect, rules)
    if target == visit.canonical and response.succeeded:  # A table's "final URL", or a reload.
        target = ""
    redirect = target or response.redirect * (not response.succeeded)
    fetch = Fetch(
        response._replace(redirect=redirect, outline="", data=""),
        outline,
        visit.response_record if record is None else record,
    )
    visit.answered(fetch, target == visit.canonical)


class Targets:
    """Finds the visits that responses point at."""

    def __init__(self, visits: Sequence[Visit], rules: Rules) -> None:
        self._visits, self._rules, self._declared = visits, rules, dict[str, str]()
        fetched = ((visit.canonical, n) for n, visit in enumerate(visits) if visit.response)
        self.at = dict(fetched).get

    def declared(self, visit: Visit) -> str:
        written = visit.response.canonical if visit.response else ""
        if not written[:8].lower().startswith(("http://", "https://")):
            return written and target_of(visit.url, written, self._rules)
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
    for start, (end, detour, returning) in _chains(visits, hops).items():
        if end is None or not visits[end].is_page:
            results[start] = start, evidence.LOOP if end in hops else evidence.UNFETCHED
        elif returning and not _have_one_path(visits[start], visits[end]):
            results[start] = start, evidence.WALL
        else:
            results[start] = (page := pages.get(end, end)), evidence.REDIRECT
            if detour is not None:
                temporary[page][start] = detour
    permalinks = _permalink_patterns(visits, temporary)
    for page, starts in temporary.items():
        others = {
            start: here
            for start, here in starts.items()
            if url_pattern(visits[here].canonical) not in permalinks and not _is_final(visits[here])
        }
        if _is_a_gate(visits[page]):
            results.update({start: (start, evidence.WALL) for start in starts})
        elif len({visits[here].url_without_tracking for here in others.values()}) > _MAX_TEMPORARY:
            results.update({start: (start, evidence.WALL) for start in others})
    return results


class _Chain(NamedTuple):
    end: int | None  # The first that is no redirect, or one in a loop, or None if not fetched.
    detour: int | None = None  # The first hop that is one.
    returning: bool = False  # A hop carries a return address.


def _chains(visits: Sequence[Visit], hops: Mapping[int, int | None]) -> dict[int, _Chain]:
    """Each hop is followed once, however many chains share it."""
    chains: dict[int, _Chain] = {}
    for start in hops:
        passed: dict[int, None] = {}
        at: int | None = start
        while at is not None and at in hops and at not in chains and at not in passed:
            passed[at] = None
            at = hops[at]
        chain = chains[at] if at in chains else _Chain(at)
        for here in reversed(passed):
            if (there := hops[here]) is not None:
                detour = here if _is_detour(visits[here], visits[there]) else chain.detour
                returning = chain.returning or _has_return_address(visits[here], visits[there])
                chain = _Chain(chain.end, detour, returning)
            chains[here] = chain
    return chains


def _is_a_gate(page: Visit) -> bool:
    asks_for_password = page.content and page.content.traits.asks_for_password
    return bool(page.is_wall or asks_for_password or leads_to_a_gate(page.canonical))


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
    """Say whether a redirect can be temporary, and leads to another path."""
    assert here.response
    return here.response.status not in _PERMANENT and not _have_one_path(here, there)


def is_permanent(visit: Visit) -> bool:
    """Say whether its redirect is meant for good."""
    return _is_final(visit) or bool(visit.response and visit.response.status in _PERMANENT)


def _is_final(visit: Visit) -> bool:
    """A static site can only redirect by a refresh, and means it for good."""
    return bool(visit.response and visit.response.permanent)


def _have_one_path(*visits: Visit) -> bool:
    return len({path_of(visit.url_without_tracking).rstrip("/").lower() for visit in visits}) == 1


def _has_return_address(here: Visit, there: Visit) -> bool:
    """Say whether the target is told where to send its visitor back to."""
    assert here.response
    if here.response.status in _PERMANENT and not _is_a_gate(there):
        return False
    path = unquote(split_canonical(here.canonical).path).strip("/")
    for pair in split_canonical(there.canonical).pairs:
        value = unquote(unquote(pair.partition("=")[2]))
        if "/" in value and _ORIGIN.sub("", value).partition("?")[0].strip("/") == path:
            return True
    return False
