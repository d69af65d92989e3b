"""Tells a site's real pages from its stock answers, and measures how far two texts are apart."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from filters.compiling import Array
from similarity.suggestions.findings import Loader
from similarity.texts.boilerplate import NONE, boilerplate_of
from similarity.texts.shingles import distinct, in_lots, shingled
from similarity.texts.words import words_of

_MOST_SAMPLED, _MOST_SAMPLED_CHARACTERS = 1000, 10_000_000
_LEAST_FOR_BOILERPLATE = 4
_MOST_PATHS = 4  # Wording that more paths have is a template's, an error's or a sign-in wall's.
_LEAST_OWN = 12
_MOST_CACHED = 10_000_000  # shingles


class Content(NamedTuple):
    """Sorted sets of hashes: all shingles, those that are no boilerplate, the rare ones, words."""

    shingles: Array
    body: Array
    own: Array
    words: Array

    @property
    def real(self) -> bool:
        return len(self.own) >= max(_LEAST_OWN, len(self.body) / 3)


class Comparison(NamedTuple):
    changed: int  # The shingles that one text lacks, on the side that lacks more.
    similarity: float  # Jaccard's, without the boilerplate that both have.
    page: int  # Equal for comparisons of the same page; 0 if they share nothing of their own.
    words: frozenset[int]  # Those that only one has, if they are few.


class Contents:
    def __init__(self, load: Loader, paths: dict[int, set[str]]) -> None:
        """`paths` has the paths at which each text was found."""
        self._load, self._cache, self._cached = load, dict[int, Content](), 0
        self._everywhere = {number for number, at in paths.items() if len(at) > _MOST_PATHS}
        sample = _sample(load, list(paths))
        enough = len(sample) >= _LEAST_FOR_BOILERPLATE
        self._boilerplate = boilerplate_of(sample.values()) if enough else NONE
        by_path: dict[str, list[Array]] = {}
        for number, (shingles, _) in zip(sample, _sets(sample.values()), strict=True):
            for path in sorted(paths[number])[: _MOST_PATHS + 1]:
                by_path.setdefault(path, []).append(shingles)
        per_path = (np.unique(np.concatenate(sets)) for sets in by_path.values())
        hashes, counts = np.unique(np.concatenate([NONE, *per_path]), return_counts=True)
        self._common = hashes[counts > _MOST_PATHS]

    def prepare(self, numbers: Collection[int]) -> None:
        """Load these texts together. Those of earlier calls may be forgotten."""
        if self._cached > _MOST_CACHED:
            self._cache, self._cached = {}, 0
        for texts in self._load({number for number in numbers if number not in self._cache}):
            for number, (shingles, words) in zip(texts, _sets(texts.values()), strict=True):
                body = shingles[~_among(shingles, self._boilerplate)]
                own = NONE if number in self._everywhere else body[~_among(body, self._common)]
                self._cache[number] = Content(shingles, body, own, words)
                self._cached += len(shingles)

    def __getitem__(self, number: int) -> Content:
        """A text that has been removed meanwhile is empty."""
        return self._cache.get(number) or Content(NONE, NONE, NONE, NONE)


def compare(a: Content, b: Content) -> Comparison:
    if a is b:
        return Comparison(0, 1.0, int(a.own[0]) if a.real else 0, frozenset())
    shared = int(_among(a.shingles, b.shingles).sum())
    lacking = len(a.shingles) - shared, len(b.shingles) - shared
    body, own = int(_among(a.body, b.body).sum()), a.own[_among(a.own, b.own)]
    words = np.setxor1d(a.words, b.words, assume_unique=True) if max(lacking) < 50 else NONE
    return Comparison(
        max(lacking),
        body / (body + sum(lacking) or 1),
        int(own[0]) if len(own) >= _LEAST_OWN else 0,
        frozenset(words.tolist()),
    )


def _among(values: Array, ordered: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(values), bool)
    found: Array = ordered.take(ordered.searchsorted(values), mode="clip") == values
    return found


def _sets(texts: Iterable[str]) -> Iterator[tuple[Array, Array]]:
    for lot in in_lots(texts):
        words = words_of(lot)
        shingles, words = distinct(shingled(words)), distinct(words)
        for number in range(len(lot)):
            yield np.sort(shingles.run(number)), np.sort(words.run(number))


def _sample(load: Loader, numbers: list[int]) -> dict[int, str]:
    size = min(len(numbers), _MOST_SAMPLED)
    sample, characters = dict[int, str](), 0
    for texts in load([numbers[n * len(numbers) // size] for n in range(size)]):
        for number, text in texts.items():
            sample[number], characters = text, characters + len(text)
            if characters > _MOST_SAMPLED_CHARACTERS:
                return sample
    return sample
