"""Makes any text or JSON value fit to store and to show."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from filters.lazy import lazy_pattern

# Decoding leaves the byte 0xNN that it cannot read as the lone surrogate U+DCNN.
SURROGATE = lazy_pattern("[\ud800-\udfff]")
_UNSTORABLE = lazy_pattern("[\0\ud800-\udfff]")


def storable_text(text: str) -> str:
    r"""Spell out NULs, undecodable bytes and lone surrogates, as `\x00`, `\xff` and `\ud800`."""
    # On a long text, encoding finds a surrogate many times faster than the pattern does.
    with suppress(UnicodeError):
        if "\0" not in text and (text.isascii() or text.encode("utf-16")):
            return text
    return _UNSTORABLE.sub(_spelled, text)


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def storable_value(value: Any) -> Any:
    if isinstance(value, str):
        return storable_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list):
        return [storable_value(item) for item in value]
    if isinstance(value, dict):
        return {storable_text(name): storable_value(item) for name, item in value.items()}
    return value


def one_line(text: str, longest: int = 200) -> str:
    line = " ".join(text[: 4 * longest].split())
    if not line.isprintable():
        line = re.sub("[\x01-\x1f\x7f-\x9f]", "\ufffd", storable_text(line))
    return line if len(line) <= longest else line[: longest - 1] + "…"


def unused_name(name: str, taken: Collection[str]) -> str:
    """Return the name, with a number after it if it is in `taken`."""
    # Starting from the count keeps thousands of equal names from taking quadratic time.
    candidate, number = name, 2 if len(taken) < 100 else len(taken)
    while candidate in taken:
        candidate, number = f"{name} ({number})", number + 1
    return candidate


def original_name(name: str, taken: Collection[str]) -> str:
    """Return a name for a file's own column that none in `taken` has."""
    return unused_name(f"{name} (original)", taken) if name in taken else name


def _spelled(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code & 0xFF:02x}" if code == 0 or code >> 8 == 0xDC else f"\\u{code:04x}"
