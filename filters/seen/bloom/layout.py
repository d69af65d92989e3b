"""Which bits a Bloom filter has, and which of them an item sets. Stored filters depend on all this.

A filter is a row of stages, end to end; a fixed one has one. New items go to the first stage that
has room, so the count of items says which stages exist. As in Redis, bit 0 is a byte's top bit.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from filters.compiling import Array
from filters.seen.parameters import Parameters

USUAL: Parameters = {"capacity": 1_000_000, "error_rate": 0.001, "salt": "", "scalable": False}

# Each stage holds twice the items of the one before, at this share of its error rate. The rates
# then add up to less than the one that was asked for.
_TIGHTENING = 0.85
_MOST_CAPACITY = 10**12
_MOST_STAGES = 64
_NO_LIMIT = 2**53  # Lua counts exactly up to here.


class Stage(NamedTuple):
    start: int  # Its first bit.
    bits: int
    hashes: int
    limit: int  # The count at which it is full.


def bloom_parameters(given: Parameters) -> Parameters:
    """Fill in the defaults. A filter whose size nobody chose grows. Raises ValueError."""
    parameters: Parameters = USUAL | {"scalable": "capacity" not in given} | given
    if not 1 <= parameters["capacity"] <= _MOST_CAPACITY:
        raise ValueError(f"capacity must be from 1 to {_MOST_CAPACITY:,}")
    if not 1e-15 <= parameters["error_rate"] < 1:
        raise ValueError("error_rate must be below 1, and at least 1e-15")
    if len(parameters["salt"]) > 200:
        raise ValueError("salt has at most 200 characters")
    return parameters


class Layout:
    def __init__(self, parameters: Parameters) -> None:
        self.capacity: int = parameters["capacity"]
        self.scalable: bool = parameters["scalable"]
        self._stages = list(islice(_stages(parameters), _MOST_STAGES))
        self._limits = [stage.limit for stage in self._stages]
        self._table = np.array(self._stages, np.int64)
        salt = parameters["salt"].encode("utf-8", "surrogatepass")
        self._seed = int.from_bytes(blake2b(salt, digest_size=8).digest(), "big")

    def stages(self, count: int) -> list[Stage]:
        """Return those that hold this many items, and the one that the next goes to."""
        return self._stages[: bisect_right(self._limits, count) + 1]

    def table(self, count: int) -> Array:
        """The same, with a row for each."""
        return self._table[: bisect_right(self._limits, count) + 1]

    def size(self, count: int) -> int:
        """In bytes, of those stages."""
        last = self._stages[bisect_right(self._limits, count)]
        return (last.start + last.bits) // 8

    def hashes(self, items: list[bytes]) -> Array:
        """Return two 64-bit words for each item."""
        digests = b"".join(map(xxh3_128_digest, items, repeat(self._seed)))
        return np.frombuffer(digests, ">u8").astype(np.uint64)


def _stages(parameters: Parameters) -> Iterator[Stage]:
    capacity, rate = parameters["capacity"], parameters["error_rate"]
    if not parameters["scalable"]:
        yield Stage(0, *_sized(capacity, rate), _NO_LIMIT)
        return
    start, limit, rate = 0, 0, rate * (1 - _TIGHTENING)
    while start < _NO_LIMIT:
        bits, hashes = _sized(capacity, rate)
        yield Stage(start, bits, hashes, limit := limit + capacity)
        start, capacity, rate = start + bits, 2 * capacity, rate * _TIGHTENING


def _sized(capacity: int, rate: float) -> tuple[int, int]:
    hashes = max(1, round(-math.log2(rate)))
    # The half item and the extra word make up for the formula's optimism about small filters.
    bits = -hashes * (capacity + 0.5) / math.log1p(-(rate ** (1 / hashes)))
    return 64 * (math.ceil(bits / 64) + 1), hashes
