"""Finds the URL in what a terminal or an editor left around it, and knows one when it sees it."""

import re
from typing import Any

from filters.lazy import lazy_pattern
from filters.urls.absolute import has_scheme, starts_with_host

INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060\u202a\u202c\x1a"
_UNSEEN = INVISIBLE + (  # And all that `str.isspace` accepts.
    "\t\n\v\f\r\x1c\x1d\x1e\x1f \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
    "\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
)
SEPARATORS = "\t,;|，"  # What can end a URL's cell.
_ESCAPE = lazy_pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)")
_SUFFIX = lazy_pattern(r"[ \t](?:\[|\(Status: \d{3}\)|#[ \t])")
_STATUS = lazy_pattern(r"\[(?:\d{3}(?:,\d{3})*\]|Status: |SUCCESS\]|FAILED\])")
_WEB = lazy_pattern(r"(?i)(?:https?|ftp|wss?):[/\\]")
# A comment, or a header such as `request.url`, has the shape of a host.
_NO_HOST = lazy_pattern(
    r"(?i)// |(?:\w+\.)+(?:ur[li]|href|endpoint|address|pages|method|body|status|code|type|title"
    r"|source)\Z"
)
_PATH = lazy_pattern(r"(?i)(?:\.{0,2}/|#[/!]|\?\w)|[\w./-]+\.(?:s?html?|php|aspx?|jsp)(?:\?|\Z)")


def trimmed(text: str) -> str:
    """Remove colour codes, and white space and invisible marks at the ends."""
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    text = text.strip()
    return text.strip(_UNSEEN) if text and (text[0] in INVISIBLE or text[-1] in INVISIBLE) else text


def without_suffix(line: str) -> str:
    """Remove a probe's `[200] [title]` or a `# remark` from the end of a trimmed line."""
    start = _SUFFIX.search(line)
    if not start:
        return line
    url, suffix = line[: start.start()].rstrip(), line[start.start() + 1 :]
    # One bracket in a query is likelier a search term than a page's title.
    title = suffix.endswith("]") and ("?" not in url or "] [" in suffix)
    if suffix[0] == "[" and not title and not _STATUS.match(suffix):
        return line
    return url if is_url(url) or is_path(url) else line


def is_comment(line: str, base: str | None) -> bool:
    """A Markdown fence around pasted text counts as one."""
    return line.startswith(("#", "```")) and not (base and line.startswith(("#/", "#!")))


def is_full_url(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_WEB.match(trimmed(cell[:500])))


def is_url(cell: Any) -> bool:
    """Say whether a cell looks like a web address, with or without its scheme."""
    if not isinstance(cell, str):
        return False
    text = trimmed(cell[:500])
    return bool(_WEB.match(text)) or (starts_with_host(text) and not _NO_HOST.match(text))


def is_path(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_PATH.match(trimmed(cell[:500])))


def is_link(cell: Any) -> bool:
    """Say whether a cell is any kind of reference, usable or not: `mailto:a@b` is one."""
    if is_url(cell) or is_path(cell):
        return True
    return isinstance(cell, str) and has_scheme(cell) and bool(re.match(r"\s*\S+:\S", cell[:50]))
