"""Matches each set to a leader that it is near, or makes it a leader. So there are no chains."""

from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from filters.compiling import Array
from similarity.lsh.buckets import EVERY, Buckets
from similarity.lsh.methods import Banding, Method, banding_for
from similarity.lsh.signatures import Signatures, key_count
from similarity.texts.shingles import jaccard

# These keep a crowd of sets that are alike, yet not enough, from costing quadratic time.
BUCKET_DEPTH, _MOST_VERIFIED = 64, 16


class Match(NamedTuple):
    leader: int
    similarity: float
    distance: int


class Sets(Protocol):
    """Where the sets behind the signatures come from."""

    def expect(self, numbers: Sequence[int]) -> None:
        """These will probably be asked for next."""

    def sorted_set(self, number: int) -> Array: ...


class Leaders:
    """`agree` is a further test that a set and its leader must pass, given their numbers."""

    def __init__(
        self,
        method: Method,
        sets: Sets,
        banding: Banding | None = None,
        agree: Callable[[int, int], bool] = lambda number, leader: True,
    ) -> None:
        self._method, self._sets, self._agree = method, sets, agree
        self._numbers = array("q")
        if method.by_distance:
            # Leaders lie further apart than the distance, so they cannot crowd.
            self._buckets = Buckets(key_count(method), 1, int(method.threshold), EVERY)
        else:
            bands, _, distance = banding or banding_for(method.threshold)
            self._buckets = Buckets(bands, 4, distance, BUCKET_DEPTH)

    def restore(self, numbers: Sequence[int], signatures: Signatures) -> None:
        """Take on sets that became leaders earlier."""
        numbers, keys, simhashes = self._usable(numbers, signatures)
        self._buckets.add(keys, simhashes)
        self._numbers.extend(numbers)

    def candidates(self, signatures: Signatures) -> set[int]:
        """Return the leaders with which these sets would now be compared."""
        _, keys, simhashes = self._usable(range(len(signatures.keys)), signatures)
        near = map(self._buckets.near, keys, simhashes)
        return {self._numbers[row] for found in near for _, row in self._ranked(*found)}

    def match(
        self, numbers: Sequence[int], signatures: Signatures
    ) -> tuple[dict[int, Match], dict[int, float]]:
        """Take the sets in order, and return the matches of those that did not become leaders.

        The second result has the best similarity of each new leader whose candidates fell short.
        """
        numbers, keys, simhashes = self._usable(numbers, signatures)
        nearest = self._buckets.nearest_to_each(keys, simhashes).tolist()
        self._sets.expect([*numbers, *(self._numbers[row] for row in nearest)])
        matches: dict[int, Match] = {}
        missed: dict[int, float] = {}
        at = 0
        while True:
            added, rows, distances = self._buckets.add_until_near(keys[at:], simhashes[at:])
            self._numbers.extend(numbers[at : at + added])
            if (at := at + added) == len(numbers):
                return matches, missed
            best = self._best(numbers[at], rows, distances)
            if best and (self._method.by_distance or best.similarity >= self._method.threshold):
                matches[numbers[at]] = best
            else:
                missed[numbers[at]] = best.similarity if best else 0.0
                self._buckets.add(keys[at : at + 1], simhashes[at : at + 1])
                self._numbers.append(numbers[at])
            at += 1

    def _usable(
        self, numbers: Sequence[int], signatures: Signatures
    ) -> tuple[list[int], Array, Array]:
        rows = np.flatnonzero(~signatures.empty)
        simhashes = np.ascontiguousarray(signatures.simhashes[rows, : self._method.bits // 64])
        return [numbers[row] for row in rows.tolist()], signatures.keys[rows], simhashes

    def _ranked(self, rows: Array, distances: Array) -> list[tuple[int, int]]:
        ranked = sorted(zip(distances.tolist(), rows.tolist(), strict=True))
        return ranked[: 1 if self._method.by_distance else _MOST_VERIFIED]

    def _best(self, number: int, rows: Array, distances: Array) -> Match | None:
        own, best = self._sets.sorted_set(number), None
        for distance, row in self._ranked(rows, distances):
            leader = self._numbers[row]
            if self._agree(number, leader):
                similarity = jaccard(own, self._sets.sorted_set(leader))
                if best is None or similarity > best.similarity:
                    best = Match(leader, similarity, distance)
        return best
