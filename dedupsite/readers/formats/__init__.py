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


# What PHP prints before a page, up to where the XML starts.
NOTICE = (
    r"(?:<[^>]*+>\s*+|\( ! \)){0,12}(?:PHP )?"
    r"(?:Notice|Warning|Deprecated|Strict Standards|WordPress database error)\b"
    r"(?s:.{0,60000}?)(?=<\?xml\s|<(?:urlset|sitemapindex|rss|feed)[\s>])"
)
_PROLOG = (
    rf"(?:{NOTICE})?"
    r"(?:<\?[^>]*+>\s*+|<!--(?s:.*?)-->\s*+|<!DOCTYPE (?:rss|plist)[^>]*+>\s*+|(?!))*+"
)
_LOGGED = r'[^"\n]{0,300}?\[(?:\d\d?/\w{3}/\d{4}[: ]|\d{4}-\d\d-\d\dT)[^]\n]{8,30}\] "'

# Those with no reader are told apart in `detect`, or are the content of a zip file.
FORMATS = {
    "list": Format(),
    "csv": Format(),
    "xlsx": Format(),
    "json": Format("json:read_json"),
    "jsonl": Format("json:read_json_lines"),
    "sitemap": Format(
        "sitemap:read_sitemap", rf"<(?:[?!]|[A-Za-z][\w.:-]*(?:[\s>]|/>|$))|{NOTICE}"
    ),
    "har": Format("json:read_json"),
    "cdx": Format(
        "cdx:read_cdx", r"CDX(?: [A-Za-z])+$|[^\s)/]*+[)/]\S*+ \d{14} \S+ \S+ (?:\d{3}|-) "
    ),
    "cdxj": Format("cdx:read_cdxj", r"\S+ \d{4,17} \{|[!@](?:OpenWayback-CDXJ|meta|context) "),
    "warc": Format("warc:read_warc", signature=rb"\s*WARC/\d"),
    "documents": Format(),
    "text": Format("text:read_loose_text"),
    "arc": Format("arc:read_arc", signature=rb"filedesc://"),
    "parquet": Format("parquet:read_parquet", signature=rb"PAR1[\x00-\x1f]"),
    "log": Format(
        "access_log:read_log",
        # What a server says as it starts may come first.
        rf"(?:.*\n){{0,3}}?{_LOGGED}|(?:\S++ .*\n){{4,40}}?{_LOGGED}.*\n{_LOGGED}",
    ),
    "feed": Format("feed:read_feed", rf"{_PROLOG}<(?:rss|(?:\w+:)?feed|rdf:RDF)[\s>]"),
    "burp": Format("burp:read_burp", rf"{_PROLOG}<(?:!DOCTYPE items\b|items\s+burpVersion)"),
    "bookmarks": Format(
        "bookmarks:read_bookmarks",
        rf"(?i){_PROLOG}(?:<!DOCTYPE\s+NETSCAPE-Bookmark"
        r"|(?:<META[^>]*+>\s*+|(?!))*+<TITLE>Bookmarks<)",
    ),
    "shortcut": Format(
        "shortcut:read_shortcut",
        rf"(?i)(?:\[.*\n(?:.*\n){{0,50}}?)?\[(?:InternetShortcut|Desktop Entry)\]$|{_PROLOG}<plist",
    ),
    "python": Format(
        "python:read_python",
        r"""\w+ ?= ?[\[({][\s\[({]*+"[^"\n]*+"\s*[,:\])}]|(?:\w+ ?= ?)?[\[({][\s\[({]*+"""
        r"""(?:(?:"[^"\n]*+"|\d++|None)\s*[,:]\s*|(?!))*+[bu]?'[^'\n]*+'\s*[,:\])}]""",
    ),
}


def format_by_start(lines: list[str]) -> str | None:
    text, rows = "\n".join(lines), reversed(FORMATS.items())
    return next((name for name, f in rows if f.start and re.match(f.start, text, re.M)), None)


def format_by_signature(head: bytes) -> str | None:
    rows = reversed(FORMATS.items())
    return next((name for name, f in rows if f.signature and re.match(f.signature, head)), None)
