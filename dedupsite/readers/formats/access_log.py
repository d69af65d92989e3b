"""A web server's access log, in the common or the combined format. Referrers are no records."""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from dedupsite.readers.batch import AmbiguousInput, Detail
from dedupsite.readers.containers.chunks import numbered_lines
from dedupsite.readers.fields.urls import trimmed
from dedupsite.readers.limits import MAX_RECORD_CHARS
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record, sampled, unreadable
from filters.messages import Message, gettext_noop

_LINE = re.compile(
    r"(?:(?P<host>[\w.-]+):(?P<port>\d+) (?=\S+ \S+ \S+ \[))?[^\"]*?"
    r"\[(?:(?P<day>\d\d?)/(?P<month>\w{3})/(?P<year>\d{4})[: ]|(?P<date>[\d-]{10})T)"
    r"(?P<clock>[\d:]{8})[.,\d]{0,10}(?: ?(?P<zone>[-+]\d\d:?\d\d))?[^\]]{0,30}\] "
    r'"(?P<request>(?:[^"\\]|\\.|(?!))*+)" +(?P<status>\d{3}|-)'
).match
_REQUEST = re.compile(r"([A-Za-z]{3,20}) ((?:/|\w+://).*?)(?: (?i:HTTP)/[\d.]+)?").fullmatch
_ESCAPE = re.compile(r"\\x([0-9A-Fa-f]{2})|\\(.)")
_MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec"


def read_log(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    lines = ((number, trimmed(line)) for number, line in numbered_lines(chunks, MAX_RECORD_CHARS))
    records = (_record(n, line, part) for n, line in lines if line and line[0] != "#")
    return sampled(records, "url", part)


def _record(number: int, line: str, part: Part) -> Record:
    if not (entry := _LINE(line)):
        return unreadable(number, line, gettext_noop("not a line of an access log"))
    if not (request := _REQUEST(entry["request"])):
        return unreadable(number, entry["request"], gettext_noop("the request is for no URL"))
    url = _ESCAPE.sub(lambda escape: escape[2] or f"%{escape[1]}", request[2])
    if url[0] == "/":
        url = _origin(entry, url, part.options.base) + url
    if not (date := entry["date"]):
        month = _MONTHS.find(entry["month"].lower()) // 3 + 1
        date = f"{entry['year']}-{month:02}-{entry['day']:0>2}"
    zone = entry["zone"] if (entry["zone"] or "").strip("+-:0") else ""
    columns = {"status": entry["status"], "time": f"{date} {entry['clock']}{zone}"}
    return Record(number, url, Detail(columns, request[1].upper()))


def _origin(entry: re.Match[str], path: str, base: str | None) -> str:
    """Return what must stand before the path, since the base alone would not give it."""
    if host := entry["host"]:
        usual = {"80": f"http://{host}", "443": f"https://{host}"}
        return usual.get(entry["port"], f"http://{host}:{entry['port']}")
    if not base:
        raise AmbiguousInput(
            Message("this is an access log, which has only paths: give its site with {--base}")
        )
    return "{}://{}".format(*urlsplit(base)) if path.startswith("//") else ""
