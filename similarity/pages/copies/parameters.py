"""Learns which parameters never mattered in a section of a site, from URLs that differ in one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from statistics import median

from filters.tokens import TOKEN
from filters.urls.canonical import split_canonical
from filters.urls.escapes import name_of
from similarity.pages.forms import is_paging
from similarity.pages.visits import Visit

_MIN_PAGES, _MIN_VALUES, _MIN_UNEQUAL = 3, 3, 8
_MAX_PAIRS, _MAX_COMPARED, _DEEPEST = 10, 5, 4


class Fetches:
    """How much two fetches of one page differ on this site, as its twins show."""

    def __init__(self, visits: Sequence[Visit]) -> None:
        firsts: dict[tuple[str, str], Visit] = {}
        twins = [
            (firsts.setdefault((v.url_without_tracking, v.title), v), v)
            for v in visits
            if v.response
        ]
        twins = [(a, b) for a, b in twins if a is not b]
        equal = [a.digest == b.digest for a, b in twins if _comparable(a, b) and a.is_html]
        # Until twins show otherwise, one page has one body.
        self.repeating = sum(equal) / len(equal) if equal else 1.0
        self.steady = len(equal) >= _MIN_PAGES and all(equal)
        gaps = sorted(abs(gap) for a, b in twins if (gap := _more_words(a, b)) is not None)
        self.words = gaps[len(gaps) * 99 // 100] if gaps else 0

    def equal(self, a: Visit, b: Visit) -> bool:
        if a.content and b.content:
            return same_content(a, b)
        return bool(a.digest) and a.digest == b.digest

    def differ(self, a: Visit, b: Visit) -> bool:
        """Say whether they are known to be two pages."""
        if a.content and b.content:
            return not same_content(a, b)
        if a.digest and a.digest == b.digest:
            return False
        if a.title and b.title and a.title != b.title:
            return True
        return _comparable(a, b) and not (a.is_html and b.is_html)

    def doubtful(self, a: Visit, b: Visit, by_body: bool = True) -> bool:
        """Say whether they differ more than two fetches of one page do."""
        if self.equal(a, b) or self.differ(a, b):
            return not self.equal(a, b)
        homes = {visit.response.canonical for visit in (a, b) if visit.response} - {""}
        return (
            len(homes - {a.url, b.url}) > 1
            or abs(_more_words(a, b) or 0) > 2 * self.words
            or (by_body and self.steady and _comparable(a, b))
        )


def same_content(a: Visit, b: Visit) -> bool:
    assert a.content
    assert b.content
    return a.content.digest == b.content.digest


def _comparable(a: Visit, b: Visit) -> bool:
    return bool(a.digest) and len(a.digest) == len(b.digest)


def _declares(visit: Visit, other: Visit) -> bool:
    named = visit.response and visit.response.canonical == other.url
    return bool(named and visit.title and _more_words(visit, other) is not None)


def _more_words(a: Visit, b: Visit) -> int | None:
    this, that = (visit.response.words if visit.response else None for visit in (a, b))
    return None if this is None or that is None else that - this


@dataclass
class _Tally:
    """Of one parameter, in one folder and all below it."""

    expected: float = 0  # How many of the pairs would be equal if it were idle.
    equal: int = 0
    doubted: bool = False
    pages: set[str] = field(default_factory=set)  # These three are of the equal pairs.
    values: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    groups: int = 0  # The pages on which it was met, and their URLs that have it.
    members: int = 0
    declared: int = 0  # The pages on which it has the URL without it as its canonical.


class Parameters:
    def __init__(self, visits: Sequence[Visit], fetches: Fetches) -> None:
        self._fetches = fetches
        self._tallies: defaultdict[tuple[str, str], _Tally] = defaultdict(_Tally)
        fetched = [visit for visit in visits if visit.response]
        bare = {visit.url_without_tracking: visit for visit in fetched}
        groups: defaultdict[tuple[str, str], dict[str, Visit]] = defaultdict(dict)
        for visit in (visit for visit in fetched if "?" in visit.url_without_tracking):
            parts = split_canonical(visit.url_without_tracking)
            for pair in parts.pairs[:_MAX_PAIRS]:
                rest = parts._replace(pairs=[other for other in parts.pairs if other != pair])
                groups[name_of(pair), rest.joined()].setdefault(pair, visit)
        beside: defaultdict[str, list[tuple[Visit, Visit]]] = defaultdict(list)
        values: defaultdict[str, set[str]] = defaultdict(set)
        for (name, page), members in groups.items():
            values[name].update(members)
            if page in bare:
                beside[name] += ((bare[page], visit) for visit in members.values())
                members = {"": bare[page]} | members
            self._count(name, page, list(members.items()))
        self._sessions = {name for name in beside if self._is_session(beside[name], values[name])}
        self._views = {
            value
            for name, pairs in beside.items()
            for value in values[name]
            if len(values[name]) == 1 and self._only_drops_the_frame(pairs)
        }

    def _count(self, name: str, page: str, members: list[tuple[str, Visit]]) -> None:
        bare = members[0][1] if not members[0][0] else None
        others = [visit for pair, visit in members if pair]
        declared = bare and any(_declares(visit, bare) for visit in others)
        for folder, _ in _folders(page):
            tally = self._tallies[name, folder]
            tally.groups, tally.members = tally.groups + 1, tally.members + len(others)
            tally.declared += bool(declared)
        few, rest = members[:_MAX_COMPARED], members[_MAX_COMPARED:]
        for (this, a), (that, b) in [*combinations(few, 2), *((few[0], other) for other in rest)]:
            equal, doubtful = self._fetches.equal(a, b), self._fetches.doubtful(a, b)
            for folder, below in _folders(page):
                tally = self._tallies[name, folder]
                tally.expected += self._fetches.repeating * _comparable(a, b)
                tally.doubted |= doubtful
                if equal:
                    tally.equal += 1
                    tally.pages.add(a.digest if not a.content else str(a.content.digest))
                    tally.values.update({this, that} - {""})
                    tally.folders.add(below)

    def _is_session(self, pairs: list[tuple[Visit, Visit]], values: set[str]) -> bool:
        """Its id is in each link, so no two bodies are equal. But it is on pages of all kinds."""
        sections = {
            a.url_without_tracking.split("/")[3]
            for a, _ in pairs
            if a.url_without_tracking.count("/") > 3
        }
        wide = len(sections) > 1 and len({a.title for a, _ in pairs}) >= _MIN_UNEQUAL
        doubted = (self._fetches.doubtful(*pair, by_body=False) for pair in pairs)
        return wide and all(map(TOKEN.search, values)) and not any(doubted)

    def _only_drops_the_frame(self, pairs: list[tuple[Visit, Visit]]) -> bool:
        """It does if pages of all lengths keep their titles, and lose the same number of words."""
        gaps = [gap for a, b in pairs if (gap := _more_words(a, b)) is not None]
        if len(gaps) < _MIN_UNEQUAL or any(self._fetches.differ(*pair) for pair in pairs):
            return False
        lengths = [a.response.words or 0 for a, _ in pairs if a.response]
        usual, leeway = median(gaps), 2 * self._fetches.words + 2
        near = all(abs(gap - usual) <= leeway for gap in gaps)
        return usual < 0 and near and max(lengths) - min(lengths) > 10 * leeway

    def without_ignored(self, twin: str) -> str:
        """Return the URL without the parameters that never mattered where it is."""
        if "?" not in twin or not self._tallies:
            return twin
        parts = split_canonical(twin)
        return parts._replace(pairs=[p for p in parts.pairs if not self._is_idle(p, twin)]).joined()

    def _is_idle(self, pair: str, url: str) -> bool:
        """The nearest folder that has evidence decides."""
        if pair in self._views or (name := name_of(pair)) in self._sessions:
            return True
        for depth, (folder, _) in enumerate(_folders(url)):
            if (tally := self._tallies.get((name, folder))) is None:
                continue
            if tally.doubted or (tally.expected >= _MIN_PAGES and 3 * tally.equal < tally.expected):
                return False
            # What held in one section says nothing of the next, unless it is a session's id.
            wide = depth == 0 or len(tally.folders) > 1 or all(map(TOKEN.search, tally.values))
            if wide and len(tally.pages) >= _MIN_PAGES:
                return pair in tally.values or len(tally.values) >= _MIN_VALUES
            # Variants of a product declare a canonical too, but a page has several of those.
            if not tally.equal and 2 * tally.members >= 3 * tally.groups >= 3 * _MIN_PAGES:
                return False
            if tally.declared >= _MIN_UNEQUAL and not tally.expected:
                return not is_paging(f"?{pair}")
        return False


@lru_cache(maxsize=100)
def _folders(url: str) -> list[tuple[str, str]]:
    """Return the URL's folders from the deepest up, each with the name of the one below it."""
    names = split_canonical(url).path.split("/")[:-1][:_DEEPEST]
    return [
        ("/".join(names[:depth]), "".join(names[depth : depth + 1]))
        for depth in range(len(names), 0, -1)
    ]
