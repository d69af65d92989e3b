"""Finds every fingerprint within a Hamming distance of another."""

from collections.abc import Iterable
from operator import index
from threading import Lock

from filters.compiling import Array
from similarity.lsh.buckets import EVERY, Buckets
from similarity.lsh.methods import table_masks
from similarity.lsh.signatures import as_words, table_keys
from similarity.lsh.simhash import check_bits


class HammingIndex:
    """Holds fingerprints in memory, each at a position that counts from 0 in the order of adding.

    Its answers are exactly those of comparing with every one. Threads can share it.
    """

    def __init__(
        self, fingerprints: Iterable[int] = (), *, distance: int = 3, bits: int = 64
    ) -> None:
        check_bits(bits)
        if not 0 <= index(distance) <= bits:
            raise ValueError(f"distance must be from 0 to {bits}, not {distance}")
        self._distance, self._bits, self._lock = distance, bits, Lock()
        self._buckets = Buckets(len(table_masks(bits, distance)), bits // 64, distance, EVERY)
        self._buckets.add(*self._keyed(fingerprints))

    def __len__(self) -> int:
        return self._buckets.size

    def add(self, fingerprint: int) -> int:
        """Return its position. Equal fingerprints each get their own."""
        with self._lock:
            self._buckets.add(*self._keyed([fingerprint]))
            return len(self) - 1

    def near(self, fingerprint: int) -> list[tuple[int, int]]:
        """Return the position and the distance of each one in reach, the nearest first."""
        keys, words = self._keyed([fingerprint])
        with self._lock:
            rows, distances = self._buckets.near(keys[0], words[0])
        pairs = sorted(zip(distances.tolist(), rows.tolist(), strict=True))
        return [(row, distance) for distance, row in pairs]

    def _keyed(self, fingerprints: Iterable[int]) -> tuple[Array, Array]:
        size = self._bits // 8
        try:
            words = as_words((index(f).to_bytes(size, "big") for f in fingerprints), size // 8)
        except OverflowError:
            raise ValueError(f"a fingerprint must be from 0 to 2**{self._bits} - 1") from None
        return table_keys(words, self._distance), words
