"""The two ways of matching texts, and the parameters that follow from a threshold."""

from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations
from math import acos, ceil, comb, log, pi
from typing import NamedTuple

from filters.messages import Message

DEFAULTS = {"combined": 0.5, "simhash": 3}
MOST_DISTANCE = 20

_MOST_HASHES, _MOST_ROWS = 160, 16
_MOST_TABLES, _AMPLE_KEY_BITS = 64, 24


@dataclass(frozen=True)
class Method:
    """`threshold` is the least Jaccard similarity, or for "simhash" the most Hamming distance."""

    name: str
    threshold: float

    @classmethod
    def of(cls, name: str = "combined", threshold: float | None = None) -> "Method":
        """Raises ValueError."""
        if name not in DEFAULTS:
            raise ValueError(
                Message("the method must be combined or simhash, not {name}", name=repr(name))
            )
        value = DEFAULTS[name] if threshold is None else threshold
        if name == "combined" and not 0.1 <= value <= 1:
            raise ValueError(
                Message(
                    "the threshold must be a similarity from 0.1 to 1, not {value}",
                    value=f"{value:g}",
                )
            )
        if name == "simhash" and value not in range(MOST_DISTANCE + 1):
            raise ValueError(
                Message(
                    "with the simhash method, the threshold must be a whole number of bits from "
                    "0 to {limit}, not {value}",
                    limit=MOST_DISTANCE,
                    value=f"{value:g}",
                )
            )
        return cls(name, value)

    @property
    def by_distance(self) -> bool:
        return self.name == "simhash"

    @property
    def bits(self) -> int:
        return 64 if self.by_distance else 256


class Banding(NamedTuple):
    """Candidates agree in all rows of some MinHash band, and their SimHashes are close."""

    bands: int
    rows: int
    distance: int


@cache
def banding_for(threshold: float, by_bands: float = 0.91, by_distance: float = 0.96) -> Banding:
    """Each of the two tests passes this share of the pairs that are exactly at the threshold.

    With the defaults, both together pass over 85% of those, and over 99% of pairs 0.1 above.
    """

    def bands(rows: int) -> int:
        return max(_tries(threshold**rows, by_bands), _tries((threshold + 0.1) ** rows, 0.994))

    rows = max(r for r in range(1, _MOST_ROWS + 1) if r == 1 or r * bands(r) <= _MOST_HASHES)
    # A bit differs as often as a random plane parts the sets, which is most for sets of one size.
    odds = acos(2 * threshold / (1 + threshold)) / pi
    shares = accumulate(comb(256, k) * odds**k * (1 - odds) ** (256 - k) for k in range(257))
    return Banding(bands(rows), rows, next(k for k, s in enumerate(shares) if s >= by_distance))


def _tries(odds: float, wanted: float) -> int:
    return 1 if odds >= wanted else ceil(log(1 - wanted) / log(1 - odds))


@cache
def table_masks(bits: int, distance: int) -> list[int]:
    """Return masks such that fingerprints within the distance are equal under at least one.

    Cut into `distance + k` blocks, two such fingerprints agree in k of them. Where no affordable
    k narrows the search, the one mask is 0, under which all are equal.
    """
    whole = 1
    while (
        whole * bits // (distance + whole) < _AMPLE_KEY_BITS
        and comb(distance + whole + 1, distance) <= _MOST_TABLES
    ):
        whole += 1
    count = distance + whole
    if 4 * comb(count, whole) > 2 ** (whole * bits // count):
        return [0]
    blocks = [(1 << bits * (n + 1) // count) - (1 << bits * n // count) for n in range(count)]
    return [sum(chosen) for chosen in combinations(blocks, whole)]
