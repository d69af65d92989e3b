"""Finds the traps among distinct URLs. It takes time in proportion to their number."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from filters import traps
from filters.messages import gettext_noop
from filters.rules.switches import is_session
from filters.traps import MARKS, Trap, filters_in, parts_of, session_in, session_name, this_month
from filters.urls.escapes import name_of
from similarity.pages.visits import Loader, Visit

if TYPE_CHECKING:
    from similarity.pages.content.main_content import ContentReader
    from similarity.traps.emptiness import Sayings

EMPTY_MONTHS = gettext_noop("its months go on, and say nothing of their own")
ENDLESS = gettext_noop("its dates go on without end; no response tells which have content")
FAR_AHEAD = gettext_noop("its dates run more than a year ahead")
LOOPING = gettext_noop("a part of the path repeats, as when a link lacks its first slash")
GROWING = gettext_noop("a parameter is repeated, or nested in itself")
EXPLODING = gettext_noop("few filters make many combinations; these have three or more")
SESSIONS = gettext_noop("the same pages come with and without a session's id")
PAST_THE_END = gettext_noop("the list goes on after its last page")

_MIN_MONTHS, _MIN_EMPTY, _YEAR, _NAMED_MONTHS, _EARLIEST = 12, 6, 12, 36, 12 * 1900
_MIN_RUN, _MAX_FILTERS, _MIN_COMBINATIONS, _MIN_SESSION_PATHS = 3, 2, 30, 3
_EXAMPLES = 5
_NAMES_A_CALENDAR = re.compile(r"(?i)[ck]alend|event|agenda|termine").search
_STATIC = re.compile(r"(?i)\.(?:css|js|png|jpe?g|gif|svg|webp|ico|woff2?|ttf|pdf)(?:\?|\Z)").search
_LONG_VALUE = re.compile(r"=[\w.-]{16}").search
_NAMES_A_SESSION = re.compile("sess|cfid|cftoken|oscsid|zenid").search  # `(?i)` is 3 times slower.
# A search for one of these costs far less than a mark, and most URLs have none.
_MAY_BE: dict[str, Callable[[str], object]] = {
    traps.CALENDAR: re.compile(
        r"[12][0-9]{3}(?:(?:[-/_.]|%2F)\w|(?<=[-/_.F]....)\Z|(?<=[-/_.F]....)&|(?<==....)[01][0-9]\b|(?<==....)[0-9]{4}|(?<=[ryRY]=....))"
        r"|[=/][0-9]{9,13}(?![^&/])"
    ).search,
    traps.SESSION: lambda url: _LONG_VALUE(url) or _NAMES_A_SESSION(url.lower()),
    traps.PARAMETERS: re.compile(
        r"[?&]([^&]++)&(?:[^&]*+&){0,20}?\1(?![^&])|%(?:25)*3F|\?[^?]*+\?|amp[;%]"
    ).search,
}

Members = list[tuple[int, int]]  # Each one's number and position.
ReaderOf = Callable[[Visit], "ContentReader | None"]


class Found(NamedTuple):
    trap: Trap
    reason: str
    members: list[int]  # In order.
    urls: Sequence[str] = ()  # The members as written, once a site's report has named them.


def find_traps(
    canonicals: Sequence[str],
    fetched: Mapping[int, Visit],
    load: Loader,
    reader_of: ReaderOf = lambda _: None,
) -> list[Found]:
    """`fetched` has the visits of those with a response. The largest comes first.

    A URL is in one trap at most. One that gave a page with content of its own is in none.
    `reader_of` spares learning a page's template again.
    """
    taken, found = set[int](), []
    search = _Search(canonicals, fetched, load, reader_of)
    for trap, reason, members, _ in search.traps():
        if own := sorted(set(members) - taken - search.with_own_content(trap, members)):
            taken.update(own)
            found.append(Found(trap, reason, own))
    return largest_traps_first(found)


def largest_traps_first(traps: Iterable[Found]) -> list[Found]:
    return sorted(traps, key=lambda each: (-len(each.members), each.members[0]))


def narrowed_traps(traps: Iterable[Found], wanted: Container[int]) -> list[Found]:
    """Return the traps with only the wanted members, without those that have none left."""
    narrowed = []
    for found in traps:
        if own := [n for n, member in enumerate(found.members) if member in wanted]:
            members, urls = [found.members[n] for n in own], [found.urls[n] for n in own]
            narrowed.append(found._replace(members=members, urls=urls))
    return largest_traps_first(narrowed)


def trap_row(found: Found) -> dict[str, Any]:
    """Return a line of `traps`."""
    urls = list(found.urls)
    examples = [urls[n * len(urls) // _EXAMPLES] for n in range(_EXAMPLES)]
    about = {"kind": found.trap.kind, "pattern": found.trap.pattern, "count": len(urls)}
    return about | {"reason": found.reason, "examples": [*dict.fromkeys(examples)], "urls": urls}


def without_traps(fetched: bool) -> str:
    if fetched:
        return gettext_noop(
            "No trap was found: no series of URLs grows or goes on without content."
        )
    return gettext_noop(
        "No trap was found in the URLs alone. Empty months and pages past a list's end show "
        "only in a crawl's responses."
    )


def session_twins(canonicals: Sequence[str], pattern: str) -> dict[int, int]:
    """Return each URL of a session trap with the one that stands for it."""
    stems = _stems(canonicals, range(len(canonicals))).get(pattern, {})
    return _twins(stems, {url: position for position, url in enumerate(canonicals)})


def _stems(canonicals: Sequence[str], positions: Iterable[int]) -> dict[str, dict[int, str]]:
    stems: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for position in positions:
        for pattern, stem in session_in(*parts_of(canonicals[position])):
            stems[pattern][position] = stem + "".join(canonicals[position].partition("#")[1:])
    return stems


def _twins(stems: dict[int, str], positions: Mapping[str, int]) -> dict[int, int]:
    firsts: dict[str, int] = {}
    twins = {n: firsts.setdefault(stem, positions.get(stem, n)) for n, stem in stems.items()}
    return {position: twin for position, twin in twins.items() if twin != position}


class _Search:
    def __init__(
        self, urls: Sequence[str], fetched: Mapping[int, Visit], load: Loader, reader_of: ReaderOf
    ) -> None:
        self._urls, self._fetched, self._load, self._reader_of = urls, fetched, load, reader_of
        self._queried = [n for n, url in enumerate(urls) if "?" in url or ";" in url]

    def traps(self) -> Iterator[Found]:
        urls, everyone = self._urls, range(len(self._urls))
        looping = (
            n
            for n, url in enumerate(urls)
            if len(s := url.split("/")) > len(set(s)) + (url[-1:] == "/")
        )
        for kind, positions, judge in (
            (traps.SEGMENTS, looping, self._segments),
            (
                traps.PARAMETERS,
                self._that_may_be(traps.PARAMETERS, self._queried),
                self._parameters,
            ),
            (traps.CALENDAR, self._that_may_be(traps.CALENDAR, everyone), self._calendar),
            (traps.PAGINATION, self._fetched, self._pagination),
            (traps.FILTERS, self._much_filtered(), self._filters),
        ):
            groups: defaultdict[str, Members] = defaultdict(list)
            for position in positions:
                if mark := MARKS[kind](*parts_of(urls[position])):
                    groups[mark[0]].append((mark[1], position))
            for pattern, members in groups.items():
                if judged := judge(pattern, members):
                    trap = Trap(kind, pattern, *judged[:2])
                    yield Found(trap, judged[2], [at for n, at in members if trap.catches(n)])
        yield from self._sessions()

    def with_own_content(self, trap: Trap, members: list[int]) -> set[int]:
        if trap.kind == traps.SESSION or not self._fetched:  # Each of those has a stand-in.
            return set()
        return self._sayings.own_pages(members)

    def _that_may_be(self, kind: str, positions: Iterable[int]) -> list[int]:
        urls, may_be = self._urls, _MAY_BE[kind]
        return [n for n in positions if may_be(urls[n]) and not _STATIC(urls[n])]

    def _much_filtered(self) -> list[int]:
        urls = self._urls
        addresses = {
            n: urls[n].partition("?")[0]
            for n in self._queried
            if urls[n].count("&") >= _MAX_FILTERS
        }
        counts = Counter(addresses.values())
        return [n for n, address in addresses.items() if counts[address] >= _MIN_COMBINATIONS]

    @cached_property
    def _sayings(self) -> "Sayings":
        from similarity.traps.emptiness import Sayings

        return Sayings(self._fetched, self._load, self._reader_of)

    def _segments(self, _: str, members: Members) -> tuple[int, int, str] | None:
        """Real sites have `/news/news/`, so it must be seen to grow."""
        times = {number for number, _ in members}
        return (0, 1, LOOPING) if max(times) + (len(times) > 1) > _MIN_RUN else None

    def _parameters(self, _: str, members: Members) -> tuple[int, int, str] | None:
        times = {number for number, _ in members}
        return (0, 1, GROWING) if max(times) + (len(times) > 1) > _MIN_RUN else None

    def _calendar(self, pattern: str, members: Members) -> tuple[int, int, str] | None:
        months, now = {number for number, _ in members}, this_month()
        # A calendar is walked month by month, which ids that look like dates are not.
        if 2 * sum(month + 1 in months for month in months) < max(_MIN_MONTHS, len(months)):
            return None
        said = self._sayings.of(members, dated=True) if self._fetched else {}
        far = sum(month > now + _YEAR or month < _EARLIEST for month in months) >= _MIN_EMPTY
        if 2 * len(said) < len(members):
            named = _NAMES_A_CALENDAR(pattern) and len(months) >= _NAMED_MONTHS
            return (0, 0, ENDLESS) if far or named else None
        showing = Counter(text for _, text in {(n, said[at]) for n, at in members if at in said})
        # In another language, each month's name makes an empty page of its own.
        least = max(_MIN_RUN, len(months) // (_YEAR + 2))
        full = [n for n, at in members if at in said and showing[said[at]] < least]
        low, high = min(full, default=0), max(full, default=0)
        if sum(not low <= month <= high for month in months) >= _MIN_EMPTY:
            return low, high, EMPTY_MONTHS
        return (_EARLIEST, now + _YEAR, FAR_AHEAD) if far else None

    def _pagination(self, pattern: str, members: Members) -> tuple[int, int, str] | None:
        if len({number for number, _ in members}) <= _MIN_RUN:
            return None
        from similarity.traps.emptiness import NOT_FOUND

        said = self._sayings.of(members, dated=False)
        pages = sorted({number: said[at] for number, at in members if at in said}.items())
        last = pages[-1][1] if pages else None
        own = [index for index, (_, text) in enumerate(pages) if text != last]
        # The first of the equal ones may be the real last page, which the rest repeat.
        end = own[-1] + 1 if own else len(pages)  # Pages that scripts draw all look alike.
        # `?p=` is as often a post's id, and posts that are missing end no list.
        if len(pages) - end <= _MIN_RUN or (last == NOT_FOUND and "p={n}" in pattern):
            return None
        return 0, pages[end][0], PAST_THE_END

    def _filters(self, _: str, members: Members) -> tuple[int, int, str] | None:
        """Pages that always have the same names, such as colour and size, are a product's own."""
        sets = {
            frozenset(filters_in(parts_of(self._urls[at])[1]))
            for n, at in members
            if n > _MAX_FILTERS
        }
        shapes = {tuple(sorted(map(name_of, pairs))) for pairs in sets}
        if len(sets) >= max(_MIN_COMBINATIONS, 2 * len(set().union(*sets))) and len(shapes) > 1:
            return 0, _MAX_FILTERS, EXPLODING
        return None

    def _sessions(self) -> Iterator[Found]:
        urls = self._urls
        groups = _stems(urls, self._that_may_be(traps.SESSION, self._queried))
        positions = {url: position for position, url in enumerate(urls)} if groups else {}
        for pattern, stems in groups.items():
            twins = _twins(stems, positions)
            paths = {stems[position].partition("?")[0] for position in twins}
            if (
                is_session(f"{session_name(pattern)}={'0' * 32}")
                and session_name(pattern).lower() != "sid"
            ):
                likely = len(twins) > 1
            else:  # An id of a thing has many values on few paths.
                likely = (
                    len(paths) >= _MIN_SESSION_PATHS
                    and 2 * len(paths) >= len({*stems.values()}) // 2
                )
                likely = likely and _is_idle(twins, stems, urls)
            if likely and not self._differ(twins):
                yield Found(Trap(traps.SESSION, pattern, 0, 0), SESSIONS, list(twins))

    def _differ(self, twins: dict[int, int]) -> bool:
        fetched = [
            (self._fetched.get(one), self._fetched.get(other)) for one, other in twins.items()
        ]
        titles = [a.title != b.title for a, b in fetched if a and b and a.is_page and b.is_page]
        return 10 * sum(titles) > len(titles)


def _is_idle(twins: dict[int, int], stems: dict[int, str], urls: Sequence[str]) -> bool:
    """Say whether its pages come without it too, or one value runs through many pages."""
    if 2 * sum(urls[twin] == stems[position] for position, twin in twins.items()) > len(twins):
        return len({*stems.values()}) * 4 >= len(stems)
    values = Counter(
        frozenset(parts_of(urls[n])[1]) - {*parts_of(stem)[1]} for n, stem in stems.items()
    )
    return len(stems) >= _MIN_SESSION_PATHS * len(values)
