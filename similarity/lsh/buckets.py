"""Hash tables that find the fingerprints which share a key with a given one, and are near it."""

from typing import NamedTuple

import numpy as np

from filters.compiling import Array, kernel

EVERY = 2**62  # As a depth: look through a whole bucket.


class _Tables(NamedTuple):
    keys: Array  # A column for each table, and a row for each fingerprint.
    fingerprints: Array
    heads: Array  # For each table and slot, the latest row there, or -1.
    earlier: Array  # For each row and table, the row before it in its slot, or -1.
    met: Array  # Marks the rows that a search has looked at. All false between searches.
    found: Array  # A search leaves its rows here, and their distances below.
    distances: Array


class Buckets:
    """Rows count from 0 in the order of adding. Only the latest `depth` of a bucket are searched.

    It is not safe for several threads at once.
    """

    def __init__(self, tables: int, words: int, distance: int, depth: int) -> None:
        self._limits = (distance, depth)
        self._tables = _empty_tables(0, tables, words)
        self.size = 0

    def add(self, keys: Array, fingerprints: Array) -> None:
        self._reserve(len(keys))
        self.size = _add_all(self._tables, self.size, keys, fingerprints)

    def near(self, keys: Array, fingerprint: Array) -> tuple[Array, Array]:
        """Return the rows and their distances, in no set order."""
        self._reserve(0)
        return self._result(_search(self._tables, keys, fingerprint, *self._limits))

    def nearest_to_each(self, keys: Array, fingerprints: Array) -> Array:
        """Return a row for each that has any."""
        self._reserve(0)
        rows: Array = _nearest(self._tables, keys, fingerprints, *self._limits)
        return rows[rows >= 0]

    def add_until_near(self, keys: Array, fingerprints: Array) -> tuple[int, Array, Array]:
        """Add one after another, up to the first that has rows near it.

        Returns how many were added, and that one's rows and distances.
        """
        self._reserve(len(keys))
        added, count = _add_until(self._tables, self.size, keys, fingerprints, *self._limits)
        self.size += added
        return added, *self._result(count)

    def _result(self, count: int) -> tuple[Array, Array]:
        return self._tables.found[:count].copy(), self._tables.distances[:count].copy()

    def _reserve(self, more: int) -> None:
        keys, fingerprints = self._tables[:2]
        if self.size + more >= len(keys):
            room = max(256, 1 << (self.size + more).bit_length())
            self._tables = _empty_tables(room, keys.shape[1], fingerprints.shape[1])
            _add_all(self._tables, 0, keys[: self.size], fingerprints[: self.size])


def _empty_tables(room: int, tables: int, words: int) -> _Tables:
    return _Tables(
        np.empty((room, tables), np.uint32),
        np.empty((room, words), np.uint64),
        np.full((tables, room), -1, np.int32),
        np.empty((room, tables), np.int32),
        np.zeros(room, np.bool_),
        np.empty(room, np.int32),
        np.empty(room, np.int32),
    )


@kernel
def _ones(value: np.uint64) -> int:
    count = 0
    while value:  # The compiler turns this into one instruction.
        value &= value - np.uint64(1)
        count += 1
    return count


@kernel
def _add_all(tables: _Tables, size: int, keys: Array, fingerprints: Array) -> int:
    for n in range(len(keys)):
        for word in range(fingerprints.shape[1]):
            tables.fingerprints[size, word] = fingerprints[n, word]
        for table in range(keys.shape[1]):
            slot = keys[n, table] & (len(tables.keys) - 1)
            tables.keys[size, table] = keys[n, table]
            tables.earlier[size, table] = tables.heads[table, slot]
            tables.heads[table, slot] = size
        size += 1
    return size


@kernel
def _search(tables: _Tables, keys: Array, fingerprint: Array, distance: int, depth: int) -> int:
    count = 0
    for table in range(len(keys)):
        row, left = tables.heads[table, keys[table] & (len(tables.keys) - 1)], depth
        while row >= 0 and left:
            if tables.keys[row, table] == keys[table]:
                left -= 1
                differing = 0
                for word in range(len(fingerprint)):
                    differing += _ones(fingerprint[word] ^ tables.fingerprints[row, word])
                if differing <= distance and not tables.met[row]:
                    tables.met[row] = True
                    tables.found[count], tables.distances[count] = row, differing
                    count += 1
            row = tables.earlier[row, table]
    for n in range(count):
        tables.met[tables.found[n]] = False
    return count


@kernel
def _nearest(tables: _Tables, keys: Array, fingerprints: Array, distance: int, depth: int) -> Array:
    rows = np.full(len(keys), -1, np.int32)
    for n in range(len(keys)):
        least = distance + 1
        for at in range(_search(tables, keys[n], fingerprints[n], distance, depth)):
            if tables.distances[at] < least:
                rows[n], least = tables.found[at], tables.distances[at]
    return rows


@kernel
def _add_until(
    tables: _Tables, size: int, keys: Array, fingerprints: Array, distance: int, depth: int
) -> tuple[int, int]:
    for n in range(len(keys)):
        count = _search(tables, keys[n], fingerprints[n], distance, depth)
        if count:
            return n, count
        _add_all(tables, size + n, keys[n : n + 1], fingerprints[n : n + 1])
    return len(keys), 0
