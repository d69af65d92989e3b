"""Keeps the sets that were used last, up to a size."""

from collections import OrderedDict
from collections.abc import Callable

from filters.compiling import Array

_MOST_BYTES = 50_000_000
_BYTES_AN_ENTRY = 300


class RecentSets:
    def __init__(self, make: Callable[[int], Array]) -> None:
        self._make = make
        self._sets: OrderedDict[int, Array] = OrderedDict()
        self._bytes = 0

    def __contains__(self, number: int) -> bool:
        return number in self._sets

    def __getitem__(self, number: int) -> Array:
        if number in self._sets:
            self._sets.move_to_end(number)
            return self._sets[number]
        made = self._sets[number] = self._make(number)
        self._bytes += made.nbytes + _BYTES_AN_ENTRY
        while self._bytes > _MOST_BYTES:
            self._bytes -= self._sets.popitem(last=False)[1].nbytes + _BYTES_AN_ENTRY
        return made
