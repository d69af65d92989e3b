"""Ranks a site's URLs by which its owner would rather keep."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from filters.rules import Rules
from similarity.pages.forms import has_session, is_print, origin_of
from similarity.pages.redirects import Targets, redirect_target
from similarity.pages.visits import Visit

Rank = tuple[int, ...]  # The lowest is the best, and no two are equal.


class Ranking:
    """Whatever is preferred, a URL that gave its page comes first, and then one never fetched."""

    def __init__(
        self, visits: Sequence[Visit], spellings: Callable[[], Iterable[str]], prefer: str
    ) -> None:
        """`spellings` gives all the site's URLs, which like the visits have no rules applied."""
        self._visits, self._spellings, self._prefer = visits, spellings, prefer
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
        return False, True, *self._preference(url, canonical, False), record

    def _rank_of(self, visit: Visit) -> Rank:
        unusual_layout = bool(visit.content and not visit.content.in_usual_layout)
        preference = self._preference(visit.url, visit.canonical, unusual_layout)
        return not visit.is_page, False, *preference, visit.first_record

    def _preference(self, url: str, canonical: str, unusual_layout: bool) -> Rank:
        if self._prefer != "best":
            return (len(url),) if self._prefer == "shortest" else ()
        flaws = is_print(canonical) + has_session(canonical)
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
        counts = Counter(map(origin_of, self._spellings()))
        counts.subtract(origin_of(visit.canonical) for visit in self._visits if not visit.is_page)
        return counts
