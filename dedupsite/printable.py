"""Escapes control characters, with which text from a file could reset or rewrite a terminal."""

import re
from urllib.parse import quote

from filters.lazy import lazy_pattern
from filters.urls.spelling import mask_in_prose

# Unicode's Bidi_Control characters, with which "exe.txt" can be made to read as "txt.exe".
_BIDI = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
# A line's end and a tab only move the cursor on.
_CONTROL = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f{_BIDI}]|\r(?!\n)")
_ANY_CONTROL = lazy_pattern(rf"[\x00-\x1f\x7f-\x9f{_BIDI}]")
_LEFT_BY_JSON = lazy_pattern(rf"[\x7f-\x9f{_BIDI}]")
_IGNORED_AROUND_A_URL = "".join(map(chr, range(0x21)))
_HARMLESS = bytes(code for code in range(256) if not _CONTROL.match(chr(code)))


def printable_urls(lines: str) -> str:
    """Percent-encode the controls in lines of URLs. Each remains a spelling of the same URL."""
    if not _may_have_controls(lines):
        return lines
    return "\n".join(
        printable_text(line.strip(_IGNORED_AROUND_A_URL) or line) if _CONTROL.search(line) else line
        for line in lines.split("\n")
    )


def printable_text(text: str) -> str:
    """Percent-encode the controls in a text that may have tabs and several lines."""
    return text if text.isprintable() else _CONTROL.sub(lambda found: quote(found[0]), text)


def printable_json(written: str) -> str:
    """Escape the controls that `json.dumps` leaves as they are. The values stay the same."""
    if not _may_have_controls(written):
        return written
    return _LEFT_BY_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", written)


def printable_line(message: str) -> str:
    """For a terminal or a log, where no URL's password belongs either."""
    return _ANY_CONTROL.sub("?", mask_in_prose(message))


def _may_have_controls(text: str) -> bool:
    """On a long list, this takes a fraction of the pattern's time."""
    if not text.isascii() and any(control in text for control in _BIDI):
        return True
    return bool(text.encode("latin-1", "ignore").translate(None, _HARMLESS))
