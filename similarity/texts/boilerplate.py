"""Finds the shingles that a host puts on most of its pages, and leaves them out."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from filters.compiling import Array, kernel
from similarity.texts.shingles import WIDTH, in_lots, shingle_sets, shingled
from similarity.texts.words import Runs, located_words

LEAST_TEXTS = 20
NONE = np.empty(0, np.uint64)

_MOST_SAMPLED = 500
_MOST_SAMPLED_CHARACTERS = 40_000_000
_MOST_SHINGLES = 500_000  # So that a host's fit one row of a database.
# What is left is too little to judge by if it is fewer shingles than this, and a small share.
_FEW, _SMALL_SHARE = 20, 0.2


def stage_of(texts: int) -> int:
    """A host's boilerplate is worked out again when this grows: at 20 texts, 40, 80, and so on."""
    return (texts // LEAST_TEXTS).bit_length()


def sample_of(count: int, characters: int) -> list[int]:
    """Choose evenly spread positions among a host's texts, which have this length in all."""
    affordable = _MOST_SAMPLED_CHARACTERS * count // max(characters, 1)
    size = min(count, _MOST_SAMPLED, max(LEAST_TEXTS, affordable))
    return [n * count // size for n in range(size)]


def boilerplate_of(sample: Iterable[str]) -> Array:
    """Return, sorted, the shingles that more than half of the texts have."""
    sets = [shingle_sets(lot) for lot in in_lots(sample)]
    hashes = np.sort(np.concatenate([NONE, *(runs.hashes for runs in sets)]))
    half = sum(len(runs.bounds) - 1 for runs in sets) // 2
    rest = hashes[half:]
    return np.unique(rest[rest == hashes[: len(rest)]])[:_MOST_SHINGLES]


def own_shingles(texts: Sequence[str], boilerplates: Sequence[Array]) -> Runs:
    """Return each text's set less its boilerplate, or whole where little would be left."""
    hashes, bounds = shingle_sets(texts)
    if not any(map(len, boilerplates)):
        return Runs(hashes, bounds)
    ends = np.zeros_like(bounds)
    first = 0
    for _, alike in groupby(boilerplates, key=id):
        last = first + len(list(alike))
        _strip_each(hashes, bounds[first : last + 1], ends[first : last + 1], boilerplates[first])
        first = last
    return Runs(hashes[: ends[-1]], ends)


def common_words(text: str, boilerplate: Array) -> tuple[Array, Array, Array]:
    """Return the words' hashes and edges, and for each whether it lies in ignored boilerplate."""
    words, edges = located_words(text)
    shingles = shingled(Runs(words, np.array([0, len(words)]))).hashes
    common = np.isin(shingles, boilerplate)
    if _too_little(len(np.unique(shingles[~common])), len(np.unique(shingles))):
        common[:] = False
    return words, edges, words_within(common, len(words))


def words_within(chosen: Array, words: int) -> Array:
    """Given a truth value for each of a text's shingles, say which words the true ones cover."""
    covered = np.zeros(words, bool)
    for offset in range(min(WIDTH, words)):
        covered[offset : offset + len(chosen)] |= chosen
    return covered


@kernel
def _too_little(left: int, whole: int) -> bool:
    return left < _FEW and left < _SMALL_SHARE * whole


@kernel
def _strip_each(hashes: Array, bounds: Array, ends: Array, boilerplate: Array) -> None:
    for n in range(len(bounds) - 1):
        ends[n + 1] = _strip(hashes, bounds[n], bounds[n + 1], ends[n], boilerplate)


@kernel
def _strip(hashes: Array, start: int, end: int, to: int, boilerplate: Array) -> int:
    """Move what counts of one set down to `to`, and return where it then ends."""
    own = np.ones(end - start, np.bool_)
    for n in range(len(own) if len(boilerplate) else 0):
        value, low, size = hashes[start + n], 0, len(boilerplate)
        while size > 1:
            low += (size // 2) * (boilerplate[low + size // 2] <= value)
            size -= size // 2
        own[n] = boilerplate[low] != value
    whole = _too_little(own.sum(), len(own))
    for n in range(len(own)):
        if whole or own[n]:
            hashes[to] = hashes[start + n]
            to += 1
    return to
