"""Traps as rules that a single URL can be held against. `similarity.traps` finds them.

A URL gets a mark for each kind of trap that it could be in: a pattern, and a number such as its
month or its page. A trap catches the URLs of its pattern whose number is out of its bounds.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from filters.messages import gettext_noop
from filters.rules import Rules
from filters.rules.switches import is_known_noise, is_session
from filters.tokens import is_token
from filters.urls.canonical import host_of
from filters.urls.escapes import name_of

CALENDAR, SEGMENTS, PARAMETERS, FILTERS, SESSION, PAGINATION = (
    gettext_noop("calendar"),
    gettext_noop("segments"),
    gettext_noop("parameters"),
    gettext_noop("filters"),
    gettext_noop("session"),
    gettext_noop("pagination"),
)
MONTHS_BEHIND, MONTHS_AHEAD = 1, 3  # A calendar is never closed this near to the present.

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<month>1[0-2]|0?[1-9]|(?i:{'|'.join(_MONTHS)})[a-z]{{0,6}})"
_YEAR, _DAY = "(?P<year>[12][0-9]{3})", "(?:[0-3]?[0-9])"
_BY = "(?:[-/_.]|%2F)"
_DATE_IN_PATH = re.compile(
    rf"(?<=[/_.=-]){_YEAR}{_BY}{_MONTH}(?:{_BY}{_DAY})?(?=(?:/[a-z]{{0,9}}/?|\.\w{{3,5}})?\Z)"
).search
_DATES = [
    re.compile(form).fullmatch
    for form in (
        rf"{_YEAR}{_BY}{_MONTH}(?:{_BY}{_DAY})?",
        rf"(?:{_DAY}{_BY})?{_MONTH}{_BY}{_YEAR}",
        rf"{_MONTH}{_BY}{_DAY}{_BY}{_YEAR}",
    )
]
_BARE_DATE = re.compile(rf"{_YEAR}(?P<month>1[0-2]|0[1-9])(?:[0-3][0-9])?").fullmatch
_OF_A_DATE = re.compile(r"(?i)[md]\Z|ym|.*(?:date|month|day|week|cal)").match
_UNIX_TIME = re.compile(r"(9[0-9]{8}|[1-4][0-9]{9})(?:[0-9]{3})?").fullmatch
_OF_A_TIME = re.compile(r"(?i)time\Z|start|from|.*(?:date|month|day|week|cal)").match
_EASTERNMOST_ZONE = 14 * 3600
_YEAR_PAIR = re.compile(rf"(?i)(?:\w*(?:year|yr|jahr)\w*|y{{1,4}})={_YEAR}").fullmatch
_MONTH_PAIR = re.compile(rf"(?i)(?:\w*(?:mon|mth)\w*|mm?|mo)={_MONTH}").fullmatch
_PAGE_PAIR = re.compile(
    r"(?i)(p[gn]|page[-_]?(?:d|no|num|number|index)?|p|offset|start)=([0-9]{1,7})"
).fullmatch
_PAGE_IN_PATH = re.compile(r"(?i)(?<=[/_-])(?:page|p)[/_-]?([0-9]{1,7})(?=/?\Z|\.\w+\Z)").search
_IN_SEGMENT = re.compile(r";(\w{1,30})=([^;/]+)").search
_LONGEST_BLOCK, _DEEPEST = 6, 100

Mark = tuple[str, int]  # A pattern and a number.


class Trap(NamedTuple):
    kind: str
    pattern: str
    low: int  # The numbers from `low` to `high` are not caught.
    high: int

    def catches(self, number: int) -> bool:
        near = self.kind == CALENDAR and -MONTHS_BEHIND <= number - this_month() <= MONTHS_AHEAD
        return not (self.low <= number <= self.high or near)

    def leaving(self, *numbers: int) -> "Trap":
        """Return it with its bounds moved out, so that it catches none of these."""
        return self._replace(low=min(self.low, *numbers), high=max(self.high, *numbers))


def this_month() -> int:
    now = time.gmtime()
    return 12 * now.tm_year + now.tm_mon - 1


def _month_in(date: re.Match[str], month: re.Match[str] | None = None) -> int:
    written = (month or date)["month"]
    number = int(written) - 1 if written.isdecimal() else _MONTHS.index(written[:3].lower())
    return 12 * int(date["year"]) + number


def _month_at(seconds: int, name: str = "") -> int | None:
    """A day starts at a full quarter of an hour in any zone. Other numbers need a telling name."""
    if seconds % 900 and not _OF_A_TIME(name):
        return None
    day = time.gmtime(seconds + _EASTERNMOST_ZONE)
    return 12 * day.tm_year + day.tm_mon - 1


def calendar_mark(address: str, pairs: list[str]) -> Mark | None:
    """A date that a title follows is an article's, and no calendar's."""
    if date := _DATE_IN_PATH(address, address.index("/", 8)):
        return f"{address[: date.start()]}{{date}}{address[date.end() :]}", _month_in(date)
    folder, _, last = address.rstrip("/").rpartition("/")
    if (seconds := _UNIX_TIME(last)) and (number := _month_at(int(seconds[1]))):
        return f"{folder}/{{date}}{'/' * address.endswith('/')}", number
    for pair in pairs:
        name, _, value = pair.partition("=")
        date = next(filter(None, (form(value) for form in _DATES)), None)
        if date := date or (_BARE_DATE(value) if _OF_A_DATE(name) else None):
            return f"{address}?{name}={{date}}", _month_in(date)
        if (seconds := _UNIX_TIME(value)) and (number := _month_at(int(seconds[1]), name)):
            return f"{address}?{name}={{date}}", number
        if (year := _YEAR_PAIR(pair)) and (
            month := next(filter(None, map(_MONTH_PAIR, pairs)), None)
        ):
            return f"{address}?{name}={{date}}", _month_in(year, month)
    return None


def segments_mark(address: str, _: list[str]) -> Mark | None:
    """The number is how often a block of segments comes in a row, or one of them in all."""
    *origin, path = address.split("/", 3)
    segments = path.split("/", _DEEPEST)
    if len(set(segments)) == len(segments):
        return None
    for start, first in enumerate(segments):
        for size in range(1, _LONGEST_BLOCK + 1) if first in segments[start + 1 :] else ():
            block, times = segments[start : start + size], 1
            while segments[start + times * size : start + (times + 1) * size] == block:
                times += 1
            if times > 1 and not all(each.isdecimal() for each in block):
                return "/".join([*origin, *segments[:start], *block, *block, "…"]), times
    name, times = Counter(segments).most_common(1)[0]
    if times < 3 or name.isdecimal() or not name:
        return None
    return "/".join([*origin, *segments[: segments.index(name) + 1], "…", name, "…"]), times - 1


def parameters_mark(address: str, pairs: list[str]) -> Mark | None:
    """The number is how often a pair is repeated, or its name stands inside it."""
    times, name = 1, ""
    for pair, count in Counter(pairs).items():
        own = re.sub(r"\A(?:amp(?:;|%3B))+", "", name_of(pair))
        inside = (
            re.findall(rf"(?:\?|&|%(?:25)*(?:3F|26)){re.escape(own)}(?:=|%(?:25)*3D)", pair)
            if "%" in pair or "?" in pair
            else ()
        )
        times, name = max(
            (times, name),
            (max(count, 1 + len(inside), pair.count("amp;") + pair.count("amp%3B")), own),
        )
    return (f"{address}?{name}=…{name}=…", times) if times > 1 else None


def filters_in(pairs: list[str]) -> list[str]:
    return [p for p in pairs if not (p[-1] == "=" or _PAGE_PAIR(p) or is_known_noise(p))]


def filters_mark(address: str, pairs: list[str]) -> Mark | None:
    return f"{address}?{{filters}}", len(set(filters_in(pairs)))


def session_in(address: str, pairs: list[str]) -> list[tuple[str, str]]:
    """Return each parameter that may hold a session's id as a pattern, with the URL without it."""
    origin, found = address[: address.index("/", 8)], []
    query = f"?{'&'.join(pairs)}" if pairs else ""
    if (inner := _IN_SEGMENT(address, len(origin))) and (
        is_token(inner[2]) or is_session(inner[0][1:])
    ):
        found.append((f"{origin}/…;{inner[1]}={{id}}", address.replace(inner[0], "", 1) + query))
    for pair in pairs[:_DEEPEST]:
        name, _, value = pair.partition("=")
        if value and (is_session(pair) or (is_token(value) and not is_known_noise(pair))):
            rest = "&".join(other for other in pairs if other != pair)
            found.append((f"{origin}/…?{name}={{id}}", f"{address}?{rest}" if rest else address))
    return found


def session_name(pattern: str) -> str:
    return pattern.rpartition("/…")[2][1:].partition("=")[0]


def pagination_mark(address: str, pairs: list[str]) -> Mark | None:
    own = [pair for pair in pairs if not is_known_noise(pair)]
    for pair in own:
        if page := _PAGE_PAIR(pair):
            query = "&".join(f"{page[1]}={{n}}" if other == pair else other for other in own)
            return f"{address}?{query}", int(page[2])
    if page := _PAGE_IN_PATH(address, address.index("/", 8)):
        pattern = f"{address[: page.start(1)]}{{n}}{address[page.end() :]}"
        return pattern + f"?{'&'.join(own)}" * bool(own), int(page[1])
    return None


MARKS: dict[str, Callable[[str, list[str]], Mark | None]] = {
    SEGMENTS: segments_mark,
    PARAMETERS: parameters_mark,
    CALENDAR: calendar_mark,
    PAGINATION: pagination_mark,
    FILTERS: filters_mark,
}


def parts_of(canonical: str) -> tuple[str, list[str]]:
    address, _, query = canonical.partition("#")[0].partition("?")
    return address, query.split("&") if query else []


class Traps:
    """Some traps, to hold many URLs against."""

    def __init__(self, traps: Iterable[Trap]) -> None:
        self._traps = {(trap.kind, trap.pattern): trap for trap in traps}
        self._marks = {kind: MARKS[kind] for kind, _ in self._traps if kind in MARKS}

    def catching(self, canonical: str) -> Trap | None:
        """A session's id is not caught, since its URL can be a page's only one."""
        address, pairs = parts_of(canonical)
        for kind, mark_of in self._marks.items():
            mark = mark_of(address, pairs)
            if mark and (trap := self._traps.get((kind, mark[0]))) and trap.catches(mark[1]):
                return trap
        return None

    @property
    def rules(self) -> Rules:
        """Those that ignore the sessions' ids."""
        switches, parameters = [], []
        for kind, pattern in self._traps:
            if kind == SESSION:
                host, name = host_of(pattern), session_name(pattern)
                switches += [f"sessions@{host}"] * ("/…;" in pattern)
                parameters += [f"{name}@{host}"] * (
                    "/…?" in pattern and bool(re.fullmatch(r"[\w.%-]+", name))
                )
        return Rules.of(switches=switches, parameters=parameters)
