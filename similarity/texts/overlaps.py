"""Finds the texts of one set that are near-copies of, contain, or lie within those of another.

The smaller set's shingles are indexed, a block at a time, and the larger set streams past each
block. Shared shingles are counted exactly, so no pair is missed by chance.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from filters.compiling import Array, kernel
from similarity.texts.shingles import in_lots, shingle_sets
from similarity.texts.words import Runs

MAX_INDEXED_SHINGLES = 5_000_000  # About 250 MB while the index is built.
# Of a text's shingles, the share that another must have to contain it. Less would take a long
# quotation for the whole; more would miss an excerpt in which one word in twenty was changed.
MIN_CONTAINMENT = 0.8
# A shorter text is in others by chance: 13 words, or 25 Chinese characters.
MIN_CONTAINED_SHINGLES, MIN_CONTAINED_CHARACTERS = 11, 25
MIN_SHARED_SHINGLES = 6  # The same for what is left of a text without its stock.
# A shingle that this many different texts have is stock, such as a footer or a prompt's frame.
MIN_STOCK_TEXTS = 10
# With fewer shingles of its own, there would be nothing to judge a text by, so its stock counts.
MIN_OWN_SHINGLES = 3
# A text that shares more than this, and most of itself, is one of many copies; so its stock counts.
MAX_STOCK_SHINGLES = 100

NEAR_COPY, CONTAINS, CONTAINED = "near-copy", "contains", "contained"
_STRIPPED, _COPY, _ONLY_STOCK = 0, 1, 2


class TextSet(NamedTuple):
    """`load` may read a text from a disk."""

    load: Callable[[int], str]
    lengths: Sequence[int]


class Overlap(NamedTuple):
    """`relation` says what the text at `position` is to the other set's text."""

    position: int
    other: int
    relation: str
    similarity: float  # Jaccard.
    containment: float  # The share of the smaller text's shingles that the larger has.


class _Index(NamedTuple):
    hashes: Array  # Sorted. Each stock shingle is there once more, with the owner -1.
    owners: Array
    starts: Array  # Where the hashes with each value of the top bits begin.
    shift: np.uint64
    sizes: Array  # Of each text: the shingles that count.
    kinds: Array
    containable: Array


def overlaps(texts: TextSet, others: TextSet, threshold: float = 0.5) -> Iterator[Overlap]:
    """Yield each pair once. `threshold` is the least similarity of near-copies."""
    is_swapped = sum(texts.lengths) < sum(others.lengths)
    indexed, streamed = (texts, others) if is_swapped else (others, texts)
    least_containment = max(MIN_CONTAINMENT, threshold)
    for first, index in _blocks(indexed):
        counts, touched = np.zeros((2, len(index.sizes)), np.int32)
        for start, sets, containable in _lots(streamed):
            number = 0
            while number < len(containable):
                found, number = _pairs(
                    *sets,
                    containable,
                    number,
                    *index,
                    counts,
                    touched,
                    threshold,
                    least_containment,
                )
                for text, owner, shared, size, owner_size in found.tolist():
                    ours, theirs = (start + text, size), (first + owner, owner_size)
                    ours, theirs = (theirs, ours) if is_swapped else (ours, theirs)
                    similarity = shared / (size + owner_size - shared)
                    part = CONTAINS if ours[1] > theirs[1] else CONTAINED
                    relation = NEAR_COPY if similarity >= threshold else part
                    containment = shared / min(size, owner_size)
                    yield Overlap(ours[0], theirs[0], relation, similarity, containment)


def _lots(texts: TextSet) -> Iterator[tuple[int, Runs, Array]]:
    start = 0
    for lot in in_lots(map(texts.load, range(len(texts.lengths)))):
        sets = shingle_sets(lot)
        is_long = np.array([len(text) >= MIN_CONTAINED_CHARACTERS for text in lot])
        yield start, sets, is_long & (np.diff(sets.bounds) >= MIN_CONTAINED_SHINGLES)
        start += len(lot)


def _blocks(texts: TextSet) -> Iterator[tuple[int, _Index]]:
    held: list[tuple[Array, Array, Array]] = []
    first = size = 0
    for start, sets, containable in _lots(texts):
        held.append((sets.hashes.copy(), np.diff(sets.bounds), containable))
        size, end = size + len(sets.hashes), start + len(containable)
        if size >= MAX_INDEXED_SHINGLES or end == len(texts.lengths):
            columns = [np.concatenate(column) for column in zip(*held, strict=True)]
            held.clear()
            yield first, _index(*columns)
            first, size = end, 0


def _index(hashes: Array, sizes: Array, containable: Array) -> _Index:
    owners = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    # Equal texts count as one, or a text that is repeated would be all stock.
    sums, is_first = np.zeros(len(sizes), np.uint64), np.zeros(len(sizes), bool)
    np.add.at(sums, owners, hashes)
    is_first[np.unique(sums, return_index=True)[1]] = True
    distinct = np.sort(hashes[is_first[owners]])
    later = distinct[MIN_STOCK_TEXTS - 1 :]
    stock = np.unique(later[later == distinct[: len(later)]])
    del distinct, later
    is_stock = np.zeros(len(hashes), bool)
    if len(stock):
        is_stock = stock.take(np.searchsorted(stock, hashes), mode="clip") == hashes
    common = np.bincount(owners[is_stock], minlength=len(sizes))
    kinds = np.full(len(sizes), _STRIPPED, np.int8)
    kinds[(common > 0) & (sizes - common < MIN_OWN_SHINGLES)] = _ONLY_STOCK
    kinds[(common > MAX_STOCK_SHINGLES) & (2 * common > sizes)] = _COPY
    counted = ~is_stock | (kinds != _STRIPPED)[owners]
    hashes = np.concatenate([hashes[counted], stock])
    owners = np.concatenate([owners[counted], np.full(len(stock), -1, np.int32)])
    order = np.argsort(hashes, kind="stable")
    hashes, owners = hashes[order], owners[order]
    bits = max(len(hashes).bit_length() - 1, 1)
    shift = np.uint64(64 - bits)
    starts = np.searchsorted(hashes, np.arange(2**bits, dtype=np.uint64) << shift)
    starts = np.append(starts, len(hashes)).astype(np.int32)
    sizes = np.where(kinds == _STRIPPED, sizes - common, sizes)
    is_all_stock = (kinds == _ONLY_STOCK) & (sizes == common)
    return _Index(hashes, owners, starts, shift, sizes, kinds, containable & ~is_all_stock)


@kernel
def _pairs(
    shingles: Array,
    bounds: Array,
    text_containable: Array,
    text: int,
    hashes: Array,
    owners: Array,
    starts: Array,
    shift: np.uint64,
    sizes: Array,
    kinds: Array,
    containable: Array,
    counts: Array,
    touched: Array,
    least_similarity: float,
    least_containment: float,
) -> tuple[Array, int]:
    """Go on from `text` while its pairs surely fit. Return their rows, and the next text."""
    found, count = np.empty((2 * len(sizes), 5), np.int64), 0
    while text < len(bounds) - 1 and count <= len(sizes):
        met = stock = 0
        for shingle in shingles[bounds[text] : bounds[text + 1]]:
            slot = np.int64(shingle >> shift)
            for at in range(starts[slot], starts[slot + 1]):
                if hashes[at] != shingle:
                    continue
                owner = owners[at]
                if owner < 0:
                    stock += 1
                    continue
                if not counts[owner]:
                    touched[met] = owner
                    met += 1
                counts[owner] += 1
        whole = bounds[text + 1] - bounds[text]
        for owner in touched[:met]:
            shared, counts[owner] = counts[owner], 0
            size, other = whole - stock * (kinds[owner] == _STRIPPED), sizes[owner]
            is_near = shared / (size + other - shared) >= least_similarity
            can_be_part = text_containable[text] if size < other else containable[owner]
            # The one word that is a text's own must be there too.
            least = 1.0 if kinds[owner] == _ONLY_STOCK and other <= size else least_containment
            is_part = can_be_part and shared / min(size, other) >= least
            if is_near or (is_part and shared >= MIN_SHARED_SHINGLES):
                row = found[count]
                row[0], row[1], row[2], row[3], row[4] = text, owner, shared, size, other
                count += 1
        text += 1
    return found[:count], text
