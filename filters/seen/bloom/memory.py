"""A Bloom filter whose bits this process can reach: here its own, in the subclass a file's."""

from contextlib import AbstractContextManager, nullcontext
from typing import cast

import numpy as np

from filters.compiling import Array
from filters.seen.bloom import kernels
from filters.seen.bloom.base import BloomFilter
from filters.seen.bloom.layout import Layout, Stage, bloom_parameters
from filters.seen.parameters import Parameters

_BYTES_A_COUNT = 2**24


class MemoryBloom(BloomFilter):
    _batch = 50_000
    _faults: tuple[type[Exception], ...] = (MemoryError,)
    _where = "the Bloom filter"

    def __init__(self, given: Parameters) -> None:
        super().__init__()
        self._bits: Array = np.zeros(0, np.uint8)
        self._items: Array = np.zeros(1, np.int64)
        self._call(self._open, given)

    def _open(self, given: Parameters) -> None:
        self._layout = Layout(bloom_parameters(given))
        self._stages()

    def _turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _extend(self, size: int) -> None:
        bits = np.zeros(size, np.uint8)
        bits[: len(self._bits)] = self._bits
        self._bits = bits

    def _stages(self) -> Array:
        """Return those in use, having made sure that their bits are at hand."""
        count = int(self._items[0])
        if len(self._bits) < (size := self._layout.size(count)):
            self._extend(size)
        return self._layout.table(count)

    def _add(self, items: list[bytes]) -> list[bool]:
        hashes, answers, done = self._layout.hashes(items), np.empty(len(items), np.bool_), 0
        with self._turn():
            while done < len(items):
                stages = self._stages()
                done += kernels.add(
                    self._bits, self._items, stages, hashes[2 * done :], answers[done:]
                )
            count = int(self._items[0])
        self._note_count(count)
        return cast(list[bool], answers.tolist())

    def _has(self, item: bytes) -> bool:
        with self._turn():
            stages = self._stages()
            return bool(kernels.holds(self._bits, stages, self._layout.hashes([item]), 0))

    def _has_many(self, items: list[bytes]) -> list[bool]:
        hashes = self._layout.hashes(items)
        with self._turn():
            stages = self._stages()
            return cast(list[bool], kernels.holds_each(self._bits, stages, hashes).tolist())

    def _count(self) -> int:
        with self._turn():
            return int(self._items[0])

    def _ones(self) -> list[tuple[Stage, int]]:
        with self._turn():
            self._stages()
            return [
                (stage, ones_in(self._bits[stage.start // 8 : (stage.start + stage.bits) // 8]))
                for stage in self._layout.stages(int(self._items[0]))
            ]

    def _clear(self) -> None:
        self._bits[:], self._items[0] = 0, 0

    def _close(self) -> None:
        self._bits, self._items = np.zeros(0, np.uint8), np.zeros(1, np.int64)


def ones_in(bits: Array) -> int:
    pieces = (bits[at : at + _BYTES_A_COUNT] for at in range(0, len(bits), _BYTES_A_COUNT))
    return sum(int(np.bitwise_count(piece.view(np.uint64)).sum()) for piece in pieces)
