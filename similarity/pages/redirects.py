"""Follows redirects within a crawl. No URL is ever requested."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ada_url import join_url

from filters.responses import Response
from filters.rules import Rules
from similarity.pages import evidence
from similarity.pages.forms import is_sign_in, path_of
from similarity.pages.visits import Visit

_PERMANENT = (301, 308)
_MOST_TEMPORARY = 2  # With more of them to one page, it is a wall.
LONGEST_CHAIN = 30


def target_of(url: str, written: str, rules: Rules) -> str:
    """Return the canonical form of an address that a response gave, or "" if it is invalid."""
    try:
        return rules.canonical(str(join_url(url, written)))
    except ValueError:
        return ""


def take_in(visit: Visit, url: str, response: Response, outline: int, rules: Rules) -> None:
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
        self._rules, self._declared = rules, dict[str, str]()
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
        found = visit.response
        if not (found and found.redirect and 200 <= (found.status or 0) < 400):
            return None
        return self.at(target_of(visit.url, found.redirect, self._rules))


def follow_redirects(
    visits: Sequence[Visit], targets: Targets, pages: Mapping[int, int]
) -> dict[int, tuple[int, str]]:
    """Return the page and the reason of each URL that redirects. `pages` has the merged ones'."""
    hops = {
        position: targets.redirected(visit)
        for position, visit in enumerate(visits)
        if (found := visit.response) and found.redirect and 200 <= (found.status or 0) < 400
    }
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
    for page, starts in temporary.items():
        many = len({visits[here].twin for here in starts.values()}) > _MOST_TEMPORARY
        if many or is_sign_in(visits[page].canonical):
            results.update({start: (start, evidence.WALL) for start in starts})
    return results


def _is_detour(here: Visit, there: Visit) -> bool:
    """Say whether a redirect is temporary, and leads to another path."""
    assert here.response
    paths = {path_of(visit.twin).rstrip("/").lower() for visit in (here, there)}
    return here.response.status not in _PERMANENT and len(paths) > 1
