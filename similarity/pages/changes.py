"""What became of each fetched URL between two crawls. No URL is ever requested."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from ada_url import join_url

from filters.messages import gettext_noop
from filters.responses import Response
from filters.rules import Rules
from similarity.pages import evidence
from similarity.pages.blocks import weight
from similarity.pages.edits import Edits, Line, difference, is_usual
from similarity.pages.forms import origin_of, without_noise
from similarity.pages.redirects import LONGEST_CHAIN, Targets, follow_redirects
from similarity.pages.visits import Loader, Visit

ADDED, GONE, CHANGED, MOVED, UNCHANGED = CHANGES = (
    gettext_noop("added"),
    gettext_noop("gone"),
    gettext_noop("changed"),
    gettext_noop("moved"),
    gettext_noop("unchanged"),
)
FAILED = gettext_noop("a fetch failed or was refused, so its content was not compared")
ONE_SIDE = gettext_noop("only one side has its content, so that was not compared")
BODY_ONLY = gettext_noop("its body differs, as most do, and nothing else shows a change")
WAS_A_REDIRECT = gettext_noop("it was a redirect")
_MIN_TO_MOVE = 60  # Bytes of its own, by which a page is known at another address.

Pair = tuple[Visit, Visit]


class Change(NamedTuple):
    change: str
    to: str = ""
    note: str = ""
    diff: tuple[str, ...] = ()


class _Crawl:
    """One side's visits, with where each redirect ends."""

    def __init__(self, visits: Mapping[Hashable, Visit], rules: Rules) -> None:
        self.visits, listed = visits, list(visits.values())
        for visit in listed:
            visit.url_without_tracking = without_noise(visit.canonical)
        targets = Targets(listed, rules)
        self.keys = {id(visit): key for key, visit in visits.items()}
        self.ends: dict[int, Visit] = {}
        self.walled: set[int] = set()
        for start, (_, reason) in follow_redirects(listed, targets, {}).items():
            end, passed = start, {start}
            while (following := targets.redirected(listed[end])) not in (None, *passed):
                assert following is not None
                passed.add(end := following)
                if len(passed) > LONGEST_CHAIN:
                    break
            self.ends[id(listed[start])] = listed[end]
            if reason == evidence.WALL:
                self.walled.add(id(listed[start]))

    def destination(self, visit: Visit) -> str:
        """Return where a URL redirects in the end, or "" if it does not."""
        if (end := self.ends.get(id(visit))) is None:
            return ""
        if id(end) not in self.ends:
            return end.url
        try:
            return str(join_url(end.url, _response(end).redirect))
        except ValueError:
            return _response(end).redirect

    def is_gone(self, visit: Visit) -> bool:
        return _response(self.ends.get(id(visit), visit)).status in (404, 410)

    def sites(self) -> dict[str, list[Visit]]:
        sites = defaultdict[str, list[Visit]](list)
        for visit in self.visits.values():
            if visit.outline and visit.is_page:
                sites[origin_of(visit.url_without_tracking)].append(visit)
        return sites


class Changes:
    """The keys of both sides' URLs are given, and the visits of those that have a response."""

    def __init__(
        self,
        urls: tuple[Mapping[Hashable, str], Mapping[Hashable, str]],
        visits: tuple[Mapping[Hashable, Visit], Mapping[Hashable, Visit]],
        load: Loader,
        rules: Rules,
    ) -> None:
        self._old, self._new = (_Crawl(own, rules) for own in visits)
        self._before, self._now = urls
        self._load = load
        self.found: dict[Hashable, Change] = {}  # Of the URLs whose responses tell more.
        self.arrivals: set[Hashable] = (
            set()
        )  # New addresses of moved pages: no change of their own.
        pairs = {}
        for key, new in self._new.visits.items():
            if change := self._by_status(key, new):
                self.found[key] = change
            elif old := self._old.visits.get(key):
                pairs[key] = old, new
        self._by_facts({k: p for k, p in pairs.items() if not (p[0].outline and p[1].outline)})
        self._by_content({k: p for k, p in pairs.items() if p[0].outline and p[1].outline})

    def _by_status(self, key: Hashable, new: Visit) -> Change | None:
        old = self._old.visits.get(key)
        if self._new.is_gone(new):
            return Change(UNCHANGED if old and self._old.is_gone(old) else GONE)
        if key not in self._before:
            return None
        led_to, leads_to = old and self._old.destination(old), self._new.destination(new)
        failed = not (new.is_page or leads_to)
        if old and self._old.is_gone(old) and not failed:
            return Change(ADDED)
        if leads_to:
            if led_to == leads_to:
                return Change(UNCHANGED)
            if id(new) in self._new.walled:
                return Change(CHANGED, note=evidence.WALL)
            self._arrive(new)
            return Change(MOVED, leads_to)
        if _response(new).status == 304:
            return Change(UNCHANGED)
        if led_to and not failed:
            return Change(CHANGED, note=WAS_A_REDIRECT)
        if old and (failed or not old.is_page):
            return Change(UNCHANGED, note=FAILED)
        return None

    def _arrive(self, start: Visit) -> None:
        if (end := self._new.ends[id(start)]) is not start:
            self.arrivals.add(self._new.keys[id(end)])

    def _by_facts(self, pairs: dict[Hashable, Pair]) -> None:
        """A digest or a count of words that differs on most pages only shows clocks and teasers."""
        both = {key: (_response(old), _response(new)) for key, (old, new) in pairs.items()}
        sites = defaultdict[str, list[Hashable]](list)
        for key, (_, visit) in pairs.items():
            sites[origin_of(visit.canonical)].append(key)
        tests = (_other_body, _other_length)
        for keys in sites.values():
            pages = [both[key] for key in keys if both[key][1].is_html]
            steady = [test for test in tests if not _is_usual(test(*pair) for pair in pages)]
            for key in keys:
                old, new = both[key]
                body, diff = _other_body(old, new), _other_title(old, new)
                differs = any(test(old, new) for test in (steady if new.is_html else tests))
                if body is not False and (diff or differs):
                    self.found[key] = Change(CHANGED, diff=diff)
                elif body or (body is None and pairs[key][0].outline + pairs[key][1].outline):
                    self.found[key] = Change(UNCHANGED, note=BODY_ONLY if body else ONE_SIDE)

    def _by_content(self, pairs: dict[Hashable, Pair]) -> None:
        old_sites, new_sites = self._old.sites(), self._new.sites()
        left, came = defaultdict[int, list[Hashable]](list), defaultdict[int, list[Hashable]](list)
        for origin in old_sites.keys() | new_sites.keys():
            crawls = old_sites.get(origin, []), new_sites.get(origin, [])
            keys = [key for new in crawls[1] if (key := self._new.keys[id(new)]) in pairs]
            edits = Edits(crawls, [pairs[key] for key in keys], self._load)
            keys = [key for key in keys if _other_body(*map(_response, pairs[key])) is not False]
            for key, (old, new) in zip(
                keys, edits.read_pairs([pairs[k] for k in keys]), strict=True
            ):
                diff = _other_title(*map(_response, pairs[key]))
                if [line.text for line in old] != [line.text for line in new]:
                    diff += tuple(difference(old, new))
                if diff:
                    self.found[key] = Change(CHANGED, diff=diff)
            gone = [v for v in crawls[0] if self._has_left(self._old.keys[id(v)])]
            added = [v for v in crawls[1] if self._new.keys[id(v)] not in self._before]
            for side, pages, marks in ((self._old, gone, left), (self._new, added, came)):
                for page, mark in _marks(pages, edits.read(pages)):
                    marks[mark].append(side.keys[id(page)])
        for mark, (arrival, *others) in came.items():
            if not others and mark in left:
                self.found |= dict.fromkeys(left[mark], Change(MOVED, self._now[arrival]))
                self.arrivals.add(arrival)

    def _has_left(self, key: Hashable) -> bool:
        return key not in self._now or self.found.get(key) == Change(GONE)


def _is_usual(answers: Iterable[bool | None]) -> bool:
    told = [answer for answer in answers if answer is not None]
    return is_usual(sum(told), len(told))


def _marks(pages: list[Visit], contents: Iterator[list[Line]]) -> Iterator[tuple[Visit, int]]:
    for page, lines in zip(pages, contents, strict=True):
        if sum(weight(line.text) for line in lines) >= _MIN_TO_MOVE:
            yield page, hash((page.title, *(line.text for line in lines)))


def _response(visit: Visit) -> Response:
    assert visit.response
    return visit.response


def _other_body(old: Response, new: Response) -> bool | None:
    """None if the digests cannot tell."""
    comparable = old.digest and old.digest.partition(":")[0] == new.digest.partition(":")[0]
    return old.digest != new.digest if comparable else None


def _other_length(old: Response, new: Response) -> bool | None:
    return None if old.words is None or new.words is None else old.words != new.words


def _other_title(old: Response, new: Response) -> tuple[str, ...]:
    differs = old.title and new.title and old.title != new.title
    return (f"- {old.title}", f"+ {new.title}") if differs else ()
