"""What became of each fetched URL, by its status, its redirects and what its content showed."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ada_url import join_url

from filters.responses import NOT_MODIFIED, Response
from filters.rules import Rules
from similarity.changes import kinds
from similarity.changes.edits import Edit, diff_lines
from similarity.changes.ignored_text import IgnoredText
from similarity.changes.kinds import ADDED, CHANGED, GONE, MOVED, UNCHANGED, Change
from similarity.changes.site_wide import is_usual
from similarity.pages import evidence
from similarity.pages.forms import origin_of
from similarity.pages.kinds import FORM, MISSING, VIEW
from similarity.pages.redirects import LONGEST_CHAIN, Targets, redirect_target
from similarity.pages.visits import Visit


class Fetched(NamedTuple):
    """A URL with its response, as the analysis of its crawl judged it."""

    visit: Visit
    page: Hashable  # The key of its page's best URL.
    evidence: str = ""
    mark: int | None = None  # It is equal for a page's content at any address.


@dataclass
class Side:
    urls: Mapping[Hashable, str]  # All of a crawl's, as first written.
    fetched: dict[Hashable, Fetched] = field(default_factory=dict)


class _Redirects:
    def __init__(self, side: Side, rules: Rules) -> None:
        self._keys, self._rules = list(side.fetched), rules
        self._visits = [own.visit for own in side.fetched.values()]
        self._targets = Targets(self._visits, rules)

    def end(self, visit: Visit) -> tuple[Hashable | None, Visit]:
        """Return the last fetched URL of its chain. The key is None if that is the visit itself."""
        key, passed = None, set[int]()
        while (to := self._targets.redirected(visit)) is not None and to not in passed:
            key, visit = self._keys[to], self._visits[to]
            passed.add(to)
            if len(passed) > LONGEST_CHAIN:
                break
        return key, visit

    def destination(self, visit: Visit) -> str:
        """Return where a URL redirects in the end, or "" if it does not."""
        key, end = self.end(visit)
        if not redirect_target(end, self._rules):
            return "" if key is None else end.url
        return str(join_url(end.url, _response(end).redirect))

    def is_gone(self, visit: Visit) -> bool:
        return self.end(visit)[1].kind == MISSING or _response(self.end(visit)[1]).status in (
            404,
            410,
        )

    def declared(self, visit: Visit) -> Hashable | None:
        """Return the key of the fetched URL that it declares as canonical."""
        position = self._targets.at(self._targets.declared(visit))
        return None if position is None else self._keys[position]


class Changes:
    """`compared` has the URLs whose contents were compared, and `diffs` those that differ."""

    def __init__(
        self,
        sides: tuple[Side, Side],
        compared: Container[Hashable],
        diffs: Mapping[Hashable, tuple[str, ...]],
        rules: Rules,
        ignored: IgnoredText,
    ) -> None:
        (self._old, self._new), self._ignored = sides, ignored
        self._before, self._now = (_Redirects(side, rules) for side in sides)
        self.found: dict[Hashable, Change] = {}  # Of the URLs whose responses tell more.
        self.arrivals: dict[Hashable, Hashable] = {}  # Moved pages' new addresses, with the old.
        by_facts = defaultdict[str, list[Hashable]](list)
        for key, new in self._new.fetched.items():
            if change := self._by_status(key, new) or self._by_canonical(key, new):
                self.found[key] = change
            elif key in diffs:
                self.found[key] = Change(
                    CHANGED, note=evidence.GENERIC * new.visit.is_wall, diff=diffs[key]
                )
            elif key in self._old.fetched and key not in compared:
                by_facts[origin_of(new.visit.canonical)].append(key)
        for keys in by_facts.values():
            self._by_facts(keys)
        self._find_moved_contents()

    def _by_status(self, key: Hashable, fetched: Fetched) -> Change | None:
        old, new = key in self._old.fetched and self._old.fetched[key].visit, fetched.visit
        was_gone = old and self._before.is_gone(old)
        if self._now.is_gone(new):
            return Change(UNCHANGED) if was_gone else Change(GONE, note=kinds.NOT_FOUND)
        if key not in self._old.urls:
            return None
        led_to, leads_to = old and self._before.destination(old), self._now.destination(new)
        failed = not (new.is_page or leads_to)
        if was_gone and not (failed or new.is_wall):
            return Change(ADDED)
        if leads_to:
            if led_to == leads_to:
                return Change(UNCHANGED)
            if fetched.evidence == evidence.WALL:
                return Change(CHANGED, note=evidence.WALL)
            if (end := self._now.end(new)[0]) is not None:
                self.arrivals.setdefault(end, key)
            return Change(MOVED, leads_to)
        if _response(new).status == NOT_MODIFIED:
            return Change(UNCHANGED)
        if led_to and not failed:
            return Change(CHANGED, note=kinds.WAS_A_REDIRECT)
        if old and (failed or not old.is_page):
            return Change(UNCHANGED, note=kinds.FAILED)
        return None

    def _by_canonical(self, key: Hashable, new: Fetched) -> Change | None:
        """A renamed page may still answer at its old address, and name the new one."""
        old, to = self._old.fetched.get(key), self._now.declared(new.visit)
        if not old or to is None or to == key or to in self._old.urls:
            return None
        target = self._new.fetched[to]
        was_its_own = self._before.declared(old.visit) in (key, old.page) or old.page == key
        if target.page != new.page or not was_its_own:
            return None
        self.arrivals.setdefault(to, key)
        return Change(MOVED, self._new.urls[to])

    def _by_facts(self, keys: list[Hashable]) -> None:
        """A digest or a count of words that differs on most pages only shows clocks and teasers."""
        visits = {key: (self._old.fetched[key].visit, self._new.fetched[key].visit) for key in keys}
        both = {key: (_response(old), _response(new)) for key, (old, new) in visits.items()}
        pages = [pair for pair in both.values() if pair[1].is_html]
        tests: list[Callable[[Response, Response], bool | None]] = [_other_body, _other_length]
        steady = [test for test in tests if not _is_usual(test(*pair) for pair in pages)]
        for key, (old, new) in both.items():
            body, diff = _other_body(old, new), self._other_title(old, new)
            differs = any(test(old, new) for test in (steady if new.is_html else tests))
            if body is not False and (diff or differs):
                self.found[key] = Change(CHANGED, diff=diff)
            elif body or (body is None and any(visit.outline for visit in visits[key])):
                self.found[key] = Change(
                    UNCHANGED, note=kinds.BODY_ONLY if body else kinds.ONE_SIDE
                )

    def _other_title(self, old: Response, new: Response) -> tuple[str, ...]:
        this, that = (self._ignored.removed_from(each.title) for each in (old, new))
        return diff_lines([Edit("", this, that, True)] if this != that and this and that else [])

    def _find_moved_contents(self) -> None:
        """A page has moved if its address has nothing now, and one new page has its content."""
        came = defaultdict[int, list[Hashable]](list)
        for key, new in self._new.fetched.items():
            if new.mark is not None and key not in self._old.urls:
                came[new.mark].append(key)
        for key, old in self._old.fetched.items():
            has_left = key not in self._new.urls or self.found.get(key, _KEPT).change == GONE
            if not has_left or old.mark is None or old.visit.kind in (VIEW, FORM):
                continue
            if len(found := came.get(old.mark, [])) == 1:
                self.found[key] = Change(MOVED, self._new.urls[found[0]])
                self.arrivals.setdefault(found[0], key)


_KEPT = Change(UNCHANGED)


def _is_usual(answers: Iterable[bool | None]) -> bool:
    told = [answer for answer in answers if answer is not None]
    return is_usual(sum(told), len(told))


def _response(visit: Visit) -> Response:
    assert visit.response
    return visit.response


def _other_body(old: Response, new: Response) -> bool | None:
    """None if the digests cannot tell."""
    comparable = old.digest and old.digest.partition(":")[0] == new.digest.partition(":")[0]
    return old.digest != new.digest if comparable else None


def _other_length(old: Response, new: Response) -> bool | None:
    return None if old.words is None or new.words is None else old.words != new.words
