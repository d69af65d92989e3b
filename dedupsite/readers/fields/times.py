"""Reads the time of a fetch, however a crawler wrote it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

_YEAR_FIRST = re.compile(
    r"((?:19|20)\d\d)[-/]?(\d\d)[-/]?(\d\d)[T ]?(\d\d)?:?(\d\d)?:?(\d\d)?(?:[.,]\d+)?"
    r"(?: ?(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?)?"
)
# It is in UTC already, so its digits need only a check that there is such a day.
_WARC_DATE = re.compile(
    r"(?:19|20)\d\d-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d(?=(?:\.\d++)?Z)", re.ASCII
)
_UNIX = re.compile(r"(1[0-8]\d{8})(?:\d{3}|\.\d+)?")  # In seconds or milliseconds.
_LOGGED = re.compile(r"(\d\d?)/(\w{3})/(\d{4})[: ]")


def time_of(written: str) -> str:
    """Return the 14 digits of the time in UTC, or "". One without a zone is taken as UTC."""
    with suppress(ValueError, OverflowError):
        if (found := _WARC_DATE.match(written)) and datetime.fromisoformat(found[0]):
            return found[0].replace("-", "").replace("T", "").replace(":", "")
        if written := written.strip()[:100]:
            return f"{_in_utc(written):%Y%m%d%H%M%S}"
    return ""


def _in_utc(written: str) -> datetime:
    if found := _UNIX.fullmatch(written):
        return datetime.fromtimestamp(int(found[1]), UTC)
    if found := _YEAR_FIRST.match(written):
        year, month, day, hour, minute, second = map(int, found.groups("0")[:6])
        offset = timedelta(hours=int(found[8] or 0), minutes=int(found[9] or 0))
        local = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        return local + offset if found[7] == "-" else local - offset
    time = parsedate_to_datetime(_LOGGED.sub(r"\1 \2 \3 ", written))
    return time.astimezone(UTC) if time.tzinfo else time
