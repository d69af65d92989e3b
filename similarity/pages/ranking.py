"""Ranks a site's URLs by which its owner would rather keep."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from filters.rules import Rules
from similarity.pages.forms import has_session, is_print, origin_of
from similarity.pages.redirects import Targets, redirect_target
from similarity.pages.visits import Visit

Rank = tuple[int, ...]  # The lowest is the best, and no two are equal.


class Ranking:
    """Whatever is preferred, a URL that gave its page comes first, and then one never fetched."""

    def __init__(
        self, visits: Sequence[Visit], count_origins: Callable[[], Counter[str]], prefer: str
    ) -> None:
        """`count_origins` counts the site's URLs, which like the visits have no rules applied."""
        self._visits, self._count_origins, self._prefer = visits, count_origins, prefer
        self._declared, self._redirect_targets = set[str](), set[str]()
        if visits:
            targets = Targets(visits, rules := Rules())
            # Many pages call themselves canonical, whatever the address at which they are fetched.
            self._declared = {to for v in visits if (to := targets.declared(v)) != v.canonical}
            fetched = {visit.canonical for visit in visits}
            self._redirect_targets = {redirect_target(visit, rules) for visit in visits} & fetched
        self._ranks = {visit.first_record: self._rank_of(visit) for visit in visits}

    def of_visit(self, visit: Visit) -> Rank:
        return self._ranks[visit.first_record]

    def of_unfetched(self, record: int, url: str, canonical: str) -> Rank:
        return False, True, *self._preference(url, canonical, _flaws(canonical)), record

    def may_beat(self, rank: Rank, url: str, canonical: str) -> bool:
        """For a URL that was never fetched. It takes a fraction of the time of `of_unfetched`."""
        return (False, True, *self._preference(url, canonical, 0)) < rank

    def _rank_of(self, visit: Visit) -> Rank:
        unusual_layout = bool(visit.content and not visit.content.in_usual_layout)
        preference = self._preference(
            visit.url, visit.canonical, _flaws(visit.canonical), unusual_layout
        )
        return not visit.is_page, False, *preference, visit.first_record

    def _preference(
        self, url: str, canonical: str, flaws: int, unusual_layout: bool = False
    ) -> Rank:
        if self._prefer != "best":
            return (len(url),) if self._prefer == "shortest" else ()
        return (
            canonical not in self._declared,
            flaws > 0 or canonical not in self._redirect_targets,
            flaws + unusual_layout,
            canonical.startswith("http:"),
            -self._urls_by_origin[origin_of(canonical)],
            canonical.count("&") + ("?" in canonical),
            len(url),
        )

    @cached_property
    def _urls_by_origin(self) -> Counter[str]:
        counts = self._count_origins()
        counts.subtract(origin_of(visit.canonical) for visit in self._visits if not visit.is_page)
        return counts


def _flaws(canonical: str) -> int:
    return is_print(canonical) + has_session(canonical)
