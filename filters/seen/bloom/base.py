"""What every Bloom filter offers, besides the interface of all filters."""

import math
import warnings
from abc import abstractmethod

from filters.seen.base import SeenFilter
from filters.seen.bloom.layout import Layout, Stage
from filters.seen.errors import CapacityWarning


class BloomFilter(SeenFilter):
    """It can call a new item seen, and never a seen one new. `len` counts those it called new."""

    _layout: Layout
    _warned = False

    @property
    def fill(self) -> float:
        """The share of its bits that are set: about a half when it is full."""
        counted = self._call(self._ones)
        return sum(ones for _, ones in counted) / sum(stage.bits for stage, _ in counted)

    @property
    def current_error_rate(self) -> float:
        """The chance that it now calls a new item seen."""
        rates = [(ones / stage.bits) ** stage.hashes for stage, ones in self._call(self._ones)]
        return 1.0 if 1 in rates else abs(math.expm1(sum(math.log1p(-rate) for rate in rates)))

    @abstractmethod
    def _ones(self) -> list[tuple[Stage, int]]:
        """Count the set bits of each stage."""

    def _discard(self, item: bytes) -> None:
        raise NotImplementedError("a Bloom filter cannot forget one item; use an exact filter")

    def _note_count(self, count: int) -> None:
        if count > self._layout.capacity and not (self._layout.scalable or self._warned):
            self._warned = True
            warnings.warn(
                f"{self._where} is past its capacity of {self._layout.capacity:,}, and calls more "
                "and more new items seen; make a larger or a scalable one",
                CapacityWarning,
                stacklevel=5,  # The caller of `add`.
            )
