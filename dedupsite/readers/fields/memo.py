"""Remembers what repeated markup came to, within a limit on memory."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
MAX_CHARACTERS = 4_000_000  # Room for the templates of many sites.
_MAX_ENTRY_CHARACTERS = MAX_CHARACTERS // 20  # A few larger ones would push all the others out.
_OVERHEAD = 200  # About what an entry's objects take, besides their text.


class Store(dict[K, V]):
    """When it is full it starts afresh, since what does repeat is back after one page."""

    _size = 0

    def keep(self, key: K, value: V, characters: int) -> None:
        if characters > _MAX_ENTRY_CHARACTERS:
            return
        if self._size > MAX_CHARACTERS:
            self.clear()
            self._size = 0
        self[key] = value
        self._size += characters + _OVERHEAD


class Memo(Store[str, V]):
    """`memo[text]` is `work(text)`, which must not be many times as large as the text."""

    def __init__(self, work: Callable[[str], V]) -> None:
        self._work = work

    def __missing__(self, text: str) -> V:
        self.keep(text, value := self._work(text), len(text))
        return value
