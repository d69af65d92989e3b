"""Finds the targets that a robots.txt pattern matches."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from itertools import islice, takewhile
from string import ascii_letters, digits
from urllib.parse import unquote

_UNRESERVED = frozenset(f"{ascii_letters}{digits}-._~")
_ESCAPE = re.compile("%[0-9A-Fa-f]{2}")


def normalized(text: str) -> str:
    """The form in which RFC 9309 compares."""
    return _ESCAPE.sub(lambda e: c if (c := unquote(e[0])) in _UNRESERVED else e[0].upper(), text)


def decoded(text: str) -> str:
    """The form in which the most lenient parsers compare, to which `%3F` is `?`."""
    return unquote(text, "latin-1")


class TargetIndex:
    """A search reads only the targets that start as the pattern does."""

    def __init__(self, targets: Iterable[str], form: Callable[[str], str]) -> None:
        self._form = form
        self._sorted = sorted((form(target), target) for target in targets)

    def matching(self, pattern: str) -> set[str]:
        start, *parts = map(self._form, pattern.removesuffix("$").split("*"))
        later = islice(self._sorted, bisect_left(self._sorted, (start, "")), None)
        last, anchored = parts[-1] if parts else "", pattern.endswith("$")
        return {
            target
            for text, target in takewhile(lambda entry: entry[0].startswith(start), later)
            if last in text and _has_in_order(text[len(start) :], parts, anchored)
        }


def _has_in_order(text: str, parts: list[str], anchored: bool) -> bool:
    """A regular expression would backtrack at each `*`."""
    if anchored:
        if not parts or not text.endswith(parts[-1]):
            return not parts and not text
        text, parts = text.removesuffix(parts[-1]), parts[:-1]
    position = 0
    for part in parts:
        if (position := text.find(part, position)) < 0:
            return False
        position += len(part)
    return True
