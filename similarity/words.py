"""Splits texts into words, and hashes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from similarity import characters
from similarity.characters import ALONE, CONTEXTUAL, LETTER, SEPARATOR, UNKNOWN
from similarity.compiling import Array, kernel, mix

_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


class Runs(NamedTuple):
    """One run of 64-bit hashes for each text, end to end. Run n starts at `bounds[n]`."""

    hashes: Array
    bounds: Array

    def run(self, number: int) -> Array:
        return self.hashes[self.bounds[number] : self.bounds[number + 1]]


def words_of(texts: Sequence[str]) -> Runs:
    """Hash the words of each text in order, after NFKC and case folding."""
    codes, bounds, contextual = _encoded(texts)
    if contextual.any():
        pairs = zip(texts, contextual, strict=True)
        codes, bounds, _ = _encoded([characters.normalised(t) if c else t for t, c in pairs])
    return Runs(*_split(codes, bounds, characters.KINDS, characters.FOLDED, np.empty(0, np.int64)))


def located_words(text: str) -> tuple[Array, Array]:
    """Return the words' hashes, and a row with the start and the end of each in the text.

    This is for display: a word with a ligature or a loose accent hashes otherwise than above.
    """
    codes, bounds, _ = _encoded([text])
    edges = np.empty(2 * len(codes) + 2, np.int64)
    hashes, _ = _split(codes, bounds, characters.KINDS, characters.FOLDED, edges)
    return hashes, edges[: 2 * len(hashes)].reshape(-1, 2)


def _encoded(texts: Sequence[str]) -> tuple[Array, Array, Array]:
    """Return the code points, each text's bounds, and which texts the tables cannot normalise."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
    bounds = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    contextual, unknown = _survey(codes, bounds, characters.KINDS)
    if unknown:
        characters.learn(np.unique(codes[characters.KINDS[codes] == UNKNOWN]).tolist())
        contextual, _ = _survey(codes, bounds, characters.KINDS)
    return codes, bounds, contextual


@kernel
def _survey(codes: Array, bounds: Array, kinds: Array) -> tuple[Array, bool]:
    contextual, unknown = np.zeros(len(bounds) - 1, np.bool_), False
    for text in range(len(contextual)):
        highest = 0
        for code in codes[bounds[text] : bounds[text + 1]]:
            unknown |= kinds[code] == UNKNOWN
            highest = max(highest, kinds[code])
        contextual[text] = highest >= CONTEXTUAL
    return contextual, unknown


@kernel
def _split(
    codes: Array, bounds: Array, kinds: Array, folded: Array, edges: Array
) -> tuple[Array, Array]:
    """Fills `edges` unless it is empty."""
    hashes, ends = np.empty(len(codes), np.uint64), np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        while at < end:
            start, kind = at, kinds[codes[at]] % CONTEXTUAL
            at += 1
            if kind == SEPARATOR:
                continue
            word = (_FNV_BASIS ^ np.uint64(folded[codes[start]])) * _FNV_PRIME
            while kind != ALONE and at < end and kinds[codes[at]] % CONTEXTUAL == LETTER:
                word = (word ^ np.uint64(folded[codes[at]])) * _FNV_PRIME
                at += 1
            hashes[count] = mix(word)
            if len(edges):
                edges[2 * count], edges[2 * count + 1] = start, at
            count += 1
        ends[text + 1] = count
    return hashes[:count], ends
