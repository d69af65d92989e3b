"""TF-IDF vectors of words and word pairs. In Chinese, the pairs stand for the words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from filters.compiling import GOLDEN, Array, kernel, mix
from similarity.texts.shingles import in_lots
from similarity.texts.words import Runs, words_of

VECTOR = np.dtype([("term", np.uint32), ("weight", np.float32)])  # Sorted by term, of length 1.
_MAX_COUNTERS = 1 << 26


class Frequencies:
    """In how many texts each term occurs. Terms share counters, so its memory is bounded."""

    def __init__(self, texts: Iterable[str], characters: int) -> None:
        size = min(_MAX_COUNTERS, 1 << (4 * characters + 1).bit_length())
        self._counts, self._texts = np.zeros(size, np.uint16), 0
        for lot in in_lots(texts):
            _count(*_terms(*words_of(lot)), self._counts)
            self._texts += len(lot)

    def vectors(self, texts: Iterable[str], most_keys: int) -> Iterator[tuple[Array, Array]]:
        """Yield each text's vector, and the rarest of the terms that another text has too."""
        for lot in in_lots(texts):
            terms = Runs(*_terms(*words_of(lot)))
            for number in range(len(lot)):
                own, weights, keys = _weighed(
                    terms.run(number), self._counts, self._texts, most_keys
                )
                vector = np.empty(len(own), VECTOR)
                vector["term"], vector["weight"] = own, weights
                yield vector, keys


def vectors_of(texts: Sequence[str], most_keys: int) -> Iterator[tuple[Array, Array]]:
    return Frequencies(texts, sum(map(len, texts))).vectors(texts, most_keys)


@kernel
def cosine(first: Array, second: Array) -> float:
    i = j = 0
    total = 0.0
    while i < len(first) and j < len(second):
        a, b = first[i].term, second[j].term
        total += (a == b) * first[i].weight * second[j].weight
        i += a <= b
        j += b <= a
    return min(total, 1.0)


@kernel
def _terms(words: Array, bounds: Array) -> tuple[Array, Array]:
    """Return each text's words and pairs of words, sorted, with their repeats."""
    terms, ends = np.empty(2 * len(words), np.uint32), np.zeros(len(bounds), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        own = words[bounds[text] : bounds[text + 1]]
        for n in range(len(own)):
            terms[count] = own[n]
            count += 1
            if n:
                terms[count] = mix(own[n - 1] * GOLDEN + own[n])
                count += 1
        terms[ends[text] : count].sort()
        ends[text + 1] = count
    return terms[:count], ends


@kernel
def _count(terms: Array, bounds: Array, counts: Array) -> None:
    for text in range(len(bounds) - 1):
        for n in range(bounds[text], bounds[text + 1]):
            slot = terms[n] & (len(counts) - 1)
            if (n == bounds[text] or terms[n] != terms[n - 1]) and counts[slot] < 0xFFFF:
                counts[slot] += 1


@kernel
def _weighed(terms: Array, counts: Array, texts: int, most_keys: int) -> tuple[Array, Array, Array]:
    own, weights = np.empty(len(terms), np.uint32), np.empty(len(terms), np.float32)
    ranks, size, shared, start = np.empty(len(terms), np.int64), 0, 0, 0
    for end in range(1, len(terms) + 1):
        if end == len(terms) or terms[end] != terms[start]:
            having = np.int64(counts[terms[start] & (len(counts) - 1)])
            own[size] = terms[start]
            weights[size] = (1 + np.log(end - start)) * np.log(1 + texts / np.maximum(having, 2))
            if having > 1:  # Ties go by the term, so that two versions of a text choose alike.
                ranks[shared] = having << 32 | np.int64(terms[start])
                shared += 1
            size, start = size + 1, end
    length = max(np.sqrt(np.sum(weights[:size] ** 2)), np.float32(1e-9))
    rarest = ranks[:shared]
    if shared > most_keys:
        rarest = np.partition(rarest, most_keys)[:most_keys]
    return own[:size], weights[:size] / length, rarest.astype(np.uint32)
