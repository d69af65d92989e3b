"""Tells a clock, which follows the time of the fetch, from a time that a page states."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from filters.caches import per_text
from filters.lazy import lazy_pattern
from filters.outlines import LINK_END
from similarity.pages.content.blocks import NUMBER, wording
from similarity.pages.visits import Visit

# How far a clock may be from the fetch, apart from its time zone. A date or a count of seconds
# leaves little to chance, so it allows for a cache.
LEEWAY_WITH_A_DATE, LEEWAY_WITHOUT, LEEWAY_OF_UNIX_TIME = 300, 5, 3600
_ZONE_STEP, _HALF_A_DAY = 900, 43200  # In seconds, as all are. Many clocks show twelve hours.
_TIME_OF_DAY = re.compile(r"([0-9]{1,2})[:时時]([0-9]{2})(?:[:分]([0-9]{2}))?")
_UNIX_TIME = re.compile(r"(1[0-9]{9})(?:[0-9]{3}|\.[0-9]+)?").fullmatch

# The starts of their names in some widely used languages, by their length in seconds.
_UNITS = {
    1: "se[ckg]|секунд|秒",
    60: "min|минут|分[钟鐘]?",
    3600: "hour|hr|stunde|heure|hora|or[ae]|uur|час|个?小[时時]|時間",
    86400: "day|tag|jour|d[ií]a|giorn|dag|дн|день|天|日",
    604800: "week|woche|semaine|semana|settiman|недел|个?星期|周|週間?",
    2629800: "month|monat|mois|m[eê]s|maand|месяц|[个個ヶかカ]?月",
    31557600: "year|yr|jahr|an|año|jaar|год|лет|年",
}
_DRIFT = 0.02  # Months and years differ in length.
_AMOUNT = r"[0-9]{1,4}(?:\.[0-9]{1,2})?|\b(?:an?|one|une?|eine[mr]|una?|uma?) "
_ANY_UNIT = rf"(?:{_AMOUNT}) ?(?:{'|'.join(_UNITS.values())})[a-zа-я]{{0,6}}"
_SPAN = rf"{_ANY_UNIT}(?:,? ?{_ANY_UNIT})?"
_BEFORE, _AFTER = r"\b(?:vor|il y a|hace|há) ", r" ?(?:ago\b|fa\b|geleden|назад|[以之]?前)"
_AGE = lazy_pattern(f"(?i){_BEFORE}{_SPAN}|{_SPAN}{_AFTER}")
_MAY_HAVE_AN_AGE = re.compile("(?i)ago|vor |il y a|hace|há| fa|geleden|назад|前").search
_AMOUNT_AND_UNIT = lazy_pattern(
    f"(?i)({_AMOUNT}) ?(?:{'|'.join(f'({u})' for u in _UNITS.values())})"
)

_BARE_SPAN = lazy_pattern(f"(?i){_SPAN}")

MAX_CHARACTERS, MAX_DATE_CHARACTERS = 5000, 30  # Of a text with a clock in it, and of a date.
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_NAME, _ORDINAL = r"[^\W\d_\u2e80-\u9fff]{3,10}\.?", r"[0-9]{1,2}(?:st|nd|rd|th|er|\.)?"
_WEEKDAY = r"(?:[A-Z][a-z]{1,5}(?:day|tag|woch)|Mon|Tue|Wed|Thu|Fri|Sat|Sun|[^\W\d_]{2,12}(?=,))"
_DAYS = (
    "[0-9]{4} ?[-/.年] ?[0-9]{1,2} ?[-/.月] ?[0-9]{1,2} ?日?",
    "[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
    rf"{_ORDINAL} (?:de |of )?{_NAME},? (?:de )?[0-9]{{4}}",
    rf"\b{_NAME} {_ORDINAL},? [0-9]{{4}}",
)
_DATE = lazy_pattern(
    rf"(?:\b{_WEEKDAY},? )?(?<![0-9])(?P<day>{'|'.join(_DAYS)})(?: ?(?:星期|周).)?"
    r"(?:[ ,T]{0,2}(?:at |um |à )?(?P<time>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)"
    r"(?i: ?[ap]\.?m\b\.?)?)?"
)

Reading = tuple[str, str, Visit]  # A number, the text that it is in, and the page.


def fetch_time(page: Visit) -> datetime | None:
    return _parsed_time(page.response.time) if page.response else None


@lru_cache(maxsize=1000)
def _parsed_time(written: str) -> datetime | None:
    try:
        return datetime.strptime(written, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return None


def _day_of(page: Visit) -> str:
    return page.response.time[:8] if page.response else ""


def are_clocks(first: Reading, second: Reading) -> bool:
    """Say whether each shows the time of its own fetch, in one time zone."""
    return (zone := _time_zone(*first)) is not None and zone == _time_zone(*second)


def only_time_has_passed(first: tuple[str, Visit], second: tuple[str, Visit]) -> bool:
    """Say whether two texts differ only in clocks, the day's date, and ages that have grown."""
    (this, a), (that, b) = first, second
    if not (this and that and fetch_time(a) and fetch_time(b)):
        return False
    if max(len(this), len(that)) > MAX_CHARACTERS:
        return False
    if are_ages(first, second) or _has_become_a_date(first, that):
        return True
    if all(map(_BARE_SPAN.fullmatch, (this, that))):  # A table's column of ages has no "ago".
        return _day_of(a) != _day_of(b) and are_ages((f"{this} ago", a), (f"{that} ago", b))
    if wording(this) == wording(that):
        pairs = zip(NUMBER.findall(this), NUMBER.findall(that), strict=False)
        if all(x == y or are_clocks((x, this, a), (y, that, b)) for x, y in pairs):
            return True
    rests = _without_today(this, a), _without_today(that, b)
    return rests[0] == rests[1] and rests != (this, that)


def _without_today(text: str, page: Visit) -> str:
    """Take out the dates of the fetch's day, each with any time that is the fetch's too."""
    fetched = fetch_time(page)
    assert fetched

    def kept(date: re.Match[str]) -> str:
        numbers = [int(number) for number in re.findall("[0-9]+", date["day"])]
        days = [fetched + timedelta(days=offset) for offset in (-1, 0, 1)]
        spellings = [
            own for day in days for own in ([day.year, day.month, day.day], [day.year, day.day])
        ]
        is_today = sorted(numbers) in map(sorted, spellings) and _fits_month(date["day"], days)
        is_now = not date["time"] or _time_zone(date["time"], date[0], page) is not None
        return "#" if is_today and is_now else date[0]

    return _DATE.sub(kept, text)


def _fits_month(date: str, days: list[datetime]) -> bool:
    """Only an English name of a month is known to be another one."""
    named = {n for n, month in enumerate(_MONTHS, 1) if re.search(rf"\b{month}", date)}
    return not named or any(day.month in named for day in days)


def _has_become_a_date(first: tuple[str, Visit], that: str) -> bool:
    """Many sites give the age of a recent post, and the date of an older one."""
    this, page = first
    ages = [*_AGE.finditer(this)] if _MAY_HAVE_AN_AGE(this) else []
    if len(ages) != 1 or without_ages(that) != that:
        return False
    before, after = this[: ages[0].start()], this[ages[0].end() :]
    date = that.removeprefix(before).removesuffix(after)
    if before + date + after != that or len(date) > MAX_DATE_CHARACTERS:
        return False
    earliest, latest = next(_times_of_birth(this, page))
    days = range(int(earliest) - _HALF_A_DAY, int(latest) + 3 * _HALF_A_DAY, 2 * _HALF_A_DAY)
    named = {int(number) for number in re.findall("[0-9]+", _TIME_OF_DAY.sub("", date))}
    return any(time.gmtime(day).tm_mday in named for day in days[:31] if day > 0)


def without_clock(text: str, page: Visit) -> str:
    """Take out the numbers that tell the day or the time of the fetch."""
    fetched = fetch_time(page)

    def kept(number: re.Match[str]) -> str:
        is_today = fetched and _names_the_day(number[0], fetched)
        return "" if is_today or _time_zone(number[0], text, page) is not None else number[0]

    return NUMBER.sub(kept, text)


def _time_zone(number: str, text: str, page: Visit) -> int | None:
    """Return by how many quarters of an hour it is ahead of the fetch, if it is a clock."""
    if not (fetched := fetch_time(page)):
        return None
    if unix := _UNIX_TIME(number):
        return 0 if abs(int(unix[1]) - fetched.timestamp()) <= LEEWAY_OF_UNIX_TIME else None
    if not (found := _TIME_OF_DAY.search(number)):
        return None
    hours, minutes, seconds = map(int, found.groups("0"))
    ahead = (3600 * hours + 60 * minutes + seconds - int(fetched.timestamp())) % _HALF_A_DAY
    zone = round(ahead / _ZONE_STEP)
    if _names_the_day(text, fetched):
        leeway = LEEWAY_WITH_A_DATE
    elif found[3] and found[0] == number:
        leeway = LEEWAY_WITHOUT
    else:
        return None
    return zone % (_HALF_A_DAY // _ZONE_STEP) if abs(ahead - zone * _ZONE_STEP) <= leeway else None


def _names_the_day(text: str, fetched: datetime) -> bool:
    """In the page's time zone it may be a day earlier or later."""
    numbers = {int(found) for found in re.findall("[0-9]{1,4}", _TIME_OF_DAY.sub(" ", text))}
    days = (fetched + timedelta(days=offset) for offset in (-1, 0, 1))
    return any({day.year, day.day} <= numbers for day in days)


def are_ages(first: tuple[str, Visit], second: tuple[str, Visit]) -> bool:
    """Say whether two texts differ only in ages, each grown by the time between the fetches."""
    (this, a), (that, b) = ((text.replace(LINK_END, ""), page) for text, page in (first, second))
    if without_ages(this) != without_ages(that) or not (fetch_time(a) and fetch_time(b)):
        return False
    spans = zip(_times_of_birth(this, a), _times_of_birth(that, b), strict=True)
    return all(max(x[0], y[0]) <= min(x[1], y[1]) for x, y in spans)


@per_text
def without_ages(text: str) -> str:
    return _AGE.sub("#", text) if _MAY_HAVE_AN_AGE(text) else text


def _times_of_birth(text: str, page: Visit) -> Iterator[tuple[float, float]]:
    """Yield the earliest and the latest time that each age can mean. Sites round either way."""
    fetched = fetch_time(page)
    assert fetched
    for age in _AGE.finditer(text):
        parts = [
            (
                float(found[1]) if found[1][0].isdecimal() else 1,
                list(_UNITS)[(found.lastindex or 2) - 2],
            )
            for found in _AMOUNT_AND_UNIT.finditer(age[0])
        ]
        seconds = sum(amount * unit for amount, unit in parts)
        smallest = min(unit for _, unit in parts)
        born = fetched.timestamp() - seconds
        yield born - smallest - _DRIFT * seconds, born + smallest / 2 + _DRIFT * seconds
