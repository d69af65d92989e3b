"""A text as its set of three-word shingles."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from filters.batches import batched_by_weight
from filters.compiling import GOLDEN, Array, kernel, mix
from similarity.texts.words import Runs, words_of

WIDTH = 3
# Few enough for a lot's arrays to stay in the processor's cache.
_CHARACTERS_A_LOT = 200_000


def shingle_sets(texts: Sequence[str]) -> Runs:
    """A text of fewer than three words is one shingle, and one with no word has none."""
    return distinct(shingled(words_of(texts)))


def shingled(words: Runs) -> Runs:
    """Return the shingles in the texts' own order, repeats included."""
    return Runs(*_shingled(*words))


def distinct(runs: Runs) -> Runs:
    return Runs(*_distinct(*runs))


def in_lots(texts: Iterable[str]) -> Iterator[list[str]]:
    """Group texts so that the kernels work in little memory."""
    return batched_by_weight(texts, lambda text: len(text) + 50, _CHARACTERS_A_LOT)


@kernel
def jaccard(first: Array, second: Array) -> float:
    """Of two sorted sets. Two empty ones are equal."""
    i = j = shared = 0
    while i < len(first) and j < len(second):
        a, b = first[i], second[j]
        shared += a == b
        i += a <= b
        j += b <= a
    union = len(first) + len(second) - shared
    return shared / union if union else 1.0


@kernel
def _shingled(words: Array, bounds: Array) -> tuple[Array, Array]:
    shingles, ends = np.empty(len(words), np.uint64), np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        own, out = words[bounds[text] : bounds[text + 1]], shingles[count:]
        for n in range(len(own) - 2):
            out[n] = mix(
                ((np.uint64(3) * GOLDEN + own[n]) * GOLDEN + own[n + 1]) * GOLDEN + own[n + 2]
            )
        if 0 < len(own) < WIDTH:
            short = np.uint64(len(own))
            for word in own:
                short = short * GOLDEN + word
            out[0] = mix(short)
        count += max(len(own) - 2, min(len(own), 1))
        ends[text + 1] = count
    return shingles[:count], ends


@kernel
def _distinct(hashes: Array, bounds: Array) -> tuple[Array, Array]:
    kept, ends = np.empty(len(hashes), np.uint64), np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        size = 4
        while size < 4 * (bounds[text + 1] - bounds[text]):
            size *= 2
        slots = np.full(size, -1, np.int32)
        for value in hashes[bounds[text] : bounds[text + 1]]:
            slot = np.int64(value & np.uint64(size - 1))
            while slots[slot] >= 0 and kept[slots[slot]] != value:
                slot = (slot + 1) & (size - 1)
            if slots[slot] < 0:
                slots[slot], kept[count] = count, value
                count += 1
        ends[text + 1] = count
    return kept[:count], ends
