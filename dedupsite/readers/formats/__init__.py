"""The table of formats. A new one is a module in this folder, and a row at the table's end."""

import re
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Format(NamedTuple):
    """`reader` names a function in this folder, which is imported when it is first needed.

    It takes an iterator of chunks and the `Part`, and yields a `Record` for each entry. The chunks
    are bytes for a format with a `signature`, and otherwise text. The last row to match wins.
    """

    reader: str = ""
    # Matches from the text's first line that is no blank or comment. A text that it does not match
    # is refused, even where the format is named.
    start: str = ""
    signature: bytes = b""  # A pattern for the first bytes.

    @property
    def read(self) -> Callable[..., Iterator[Any]]:
        reader: Callable[..., Iterator[Any]] = resolve_name(f"{__name__}.{self.reader}")
        return reader


# Those with no reader are told apart in `detect`, or are the content of a zip file.
FORMATS = {
    "list": Format(),
    "csv": Format(),
    "xlsx": Format(),
    "json": Format("json:read_json"),
    "jsonl": Format("json:read_json_lines"),
    "sitemap": Format("sitemap:read_sitemap", r"<(?:[?!]|[A-Za-z][\w.:-]*(?:[\s>]|/>|$))"),
    "har": Format("json:read_json"),
    "cdx": Format("cdx:read_cdx", r"CDX(?: [A-Za-z])+$|\S*[)/]\S* \d{14} \S+ \S+ (?:\d{3}|-) "),
    "cdxj": Format("cdx:read_cdxj", r"\S+ \d{4,17} \{|[!@](?:OpenWayback-CDXJ|meta|context) "),
    "warc": Format("warc:read_warc", signature=rb"\s*WARC/\d"),
    "documents": Format(),
}


def format_by_start(lines: list[str]) -> str | None:
    text, rows = "\n".join(lines), reversed(FORMATS.items())
    return next((name for name, f in rows if f.start and re.match(f.start, text, re.M)), None)


def format_by_signature(head: bytes) -> str | None:
    rows = reversed(FORMATS.items())
    return next((name for name, f in rows if f.signature and re.match(f.signature, head)), None)
