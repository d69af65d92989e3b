"""Splits texts into words, and hashes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from filters.compiling import Array, kernel, mix
from similarity.texts.characters import (
    CONTEXTUAL,
    FLAG_BITS,
    LETTER,
    SEPARATOR,
    TABLE,
    learn,
    normalised,
)

_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SHORTEST_GAP = 16
# Python sorts a run of accents in quadratic time, so one longer than any language has is cut.
_LONGEST_RUN = 200


class Runs(NamedTuple):
    """One run of 64-bit hashes for each text, end to end. Run n starts at `bounds[n]`."""

    hashes: Array
    bounds: Array

    def run(self, number: int) -> Array:
        return self.hashes[self.bounds[number] : self.bounds[number + 1]]


def words_of(texts: Sequence[str]) -> Runs:
    """Hash the words of each text in order, after NFKC and case folding."""
    words, contextual = _words(texts)
    if not (again := np.flatnonzero(contextual).tolist()):
        return words
    exact, _ = _words([_prepared(texts[number]) for number in again])
    runs = [words.run(number) for number in range(len(texts))]
    for n, number in enumerate(again):
        runs[number] = exact.run(n)
    return Runs(np.concatenate(runs), np.cumsum([0, *map(len, runs)]))


def located_words(text: str) -> tuple[Array, Array]:
    """Return the words' hashes, and a row with the start and the end of each in the text.

    This is for display: a word with a ligature or a loose accent hashes otherwise than above.
    """
    words, _ = _words([text])
    entries = TABLE[_codes(text)]
    within, letter = entries & SEPARATOR == 0, entries & LETTER > 0
    joined = np.concatenate([[False], letter[1:] & letter[:-1], [False]])[: len(text) + 1]
    starts, ends = (np.flatnonzero(within & ~side) for side in (joined[:-1], joined[1:]))
    return words.hashes, np.column_stack([starts, ends + 1])


def _prepared(text: str) -> str:
    """Normalise the stretches that the table cannot. The whole would cost more than all else."""
    marked = np.flatnonzero(TABLE.take(_codes(text)) & CONTEXTUAL).tolist()
    pieces, done, start, run = [], 0, marked[0], 0
    for at, following in zip(marked, [*marked[1:], len(text) + _SHORTEST_GAP], strict=True):
        run = run + 1 if following == at + 1 else 0
        if following > at + _SHORTEST_GAP or run == _LONGEST_RUN:
            start = max(start - 1, done)  # An accent combines with the character before it.
            pieces += [text[done:start], normalised(text[start : at + 1])]
            done, start, run = at + 1, following, 0
    return "".join([*pieces, text[done:]])


def _codes(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _words(texts: Sequence[str]) -> tuple[Runs, Array]:
    """Split by the table alone. The second result says which texts it cannot normalise."""
    codes, bounds = _codes("".join(texts)), np.cumsum([0, *map(len, texts)])
    while True:
        hashes, ends, contextual, unknown = _split(codes, bounds, TABLE)
        if not unknown:
            return Runs(hashes, ends), contextual
        learn(np.unique(codes[TABLE[codes] == 0]).tolist())


@kernel
def _split(codes: Array, bounds: Array, table: Array) -> tuple[Array, Array, Array, bool]:
    """The inner loop has no branch, since the ends of words cannot be predicted."""
    hashes, ends = np.empty(len(codes) + 1, np.uint64), np.zeros(len(bounds), np.int64)
    contextual, unknown, count = np.zeros(len(bounds) - 1, np.bool_), False, np.uint64(0)
    for text in range(len(contextual)):
        word, before, met = _FNV_BASIS, np.int64(0), np.int64(0)
        for code in codes[bounds[text] : bounds[text + 1]]:
            entry = np.int64(table[code])
            starts = before & entry & LETTER == 0
            word = ((_FNV_BASIS if starts else word) ^ np.uint64(entry >> FLAG_BITS)) * _FNV_PRIME
            within = entry & SEPARATOR == 0
            count += np.uint64(starts & within)
            hashes[count * np.uint64(within)] = word  # Separators all go to the spare slot 0.
            before, met, unknown = entry, met | entry, unknown | (entry == 0)
        ends[text + 1], contextual[text] = count, met & CONTEXTUAL > 0
    words = hashes[1 : ends[-1] + 1]
    for n in range(len(words)):
        words[n] = mix(words[n])
    return words, ends, contextual, unknown
