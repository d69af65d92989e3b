"""Remembers what repeated texts came to, within a limit on memory."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
MAX_CHARACTERS = 4_000_000  # Room for the templates of many sites.
_MAX_ENTRY_CHARACTERS = MAX_CHARACTERS // 20  # A few larger ones would push all the others out.
MAX_CHARACTERS_PER_FUNCTION = 2_000_000  # For `per_text`, which many functions use.
_OVERHEAD = 200  # About what an entry's objects take, besides their text.


class Store(dict[K, V]):
    """When it is full it starts afresh, since what does repeat is back after one page."""

    def __init__(self, max_characters: int | None = None) -> None:
        self._size, self._max_characters = 0, max_characters or MAX_CHARACTERS

    def keep(self, key: K, value: V, characters: int) -> None:
        if characters > _MAX_ENTRY_CHARACTERS:
            return
        if self._size > self._max_characters:
            self.clear()
            self._size = 0
        self[key] = value
        self._size += characters + _OVERHEAD


class Memo(Store[str, V]):
    """`memo[text]` is `work(text)`, which must not be many times as large as the text."""

    def __init__(self, work: Callable[[str], V], max_characters: int | None = None) -> None:
        super().__init__(max_characters)
        self._work = work

    def __missing__(self, text: str) -> V:
        self.keep(text, value := self._work(text), len(text))
        return value


def per_text(work: Callable[[str], V]) -> Callable[[str], V]:
    """Unlike `lru_cache`, it is bounded by the texts' size, and a hit runs no Python code."""
    return Memo(work, MAX_CHARACTERS_PER_FUNCTION).__getitem__
