"""A cache for functions of a text. A site's pages repeat most of their lines."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MAX_CHARACTERS, CHARACTERS_OF_AN_ENTRY = 2_000_000, 100


class _Results(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function, self._characters = function, 0

    def __missing__(self, text: str) -> T:
        if self._characters > MAX_CHARACTERS:
            self.clear()
            self._characters = 0
        self._characters += len(text) + CHARACTERS_OF_AN_ENTRY
        result = self[text] = self._function(text)
        return result


def per_text(function: Callable[[str], T]) -> Callable[[str], T]:
    """Unlike `lru_cache`, it is bounded by the texts' size, and a hit runs no Python code."""
    return _Results(function).__getitem__
