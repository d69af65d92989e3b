"""Finds the few pairs of pages that are worth comparing, through the rare terms that they share."""

from collections.abc import Sequence

import numpy as np

from filters.compiling import Array, kernel

MAX_CANDIDATES = 6  # For each page. With fewer, a rival that should raise a doubt is missed.
MAX_PAGES_WITH_A_KEY = 100  # A key that more have tells little, and would take quadratic time.


def candidate_pairs(old: Sequence[Array], new: Sequence[Array]) -> Array:
    """Each page is given by its keys. Returns distinct rows of an old and a new page's position."""
    if not (old and new):
        return np.empty((0, 2), np.int64)
    pairs = np.concatenate([_nearest(old, new), _nearest(new, old)[:, ::-1]])
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] * len(new) + pairs[:, 1]), len(new)))


def _nearest(pages: Sequence[Array], others: Sequence[Array]) -> Array:
    keys = np.concatenate(others)
    order = np.argsort(keys, kind="stable")
    owners = np.repeat(np.arange(len(others), dtype=np.int32), [*map(len, others)])[order]
    bounds = np.cumsum([0, *map(len, pages)])
    found: Array = _search(np.concatenate(pages), bounds, keys[order], owners, len(others))
    return found


@kernel
def _search(keys: Array, bounds: Array, indexed: Array, owners: Array, others: int) -> Array:
    pairs, count = np.empty((MAX_CANDIDATES * len(bounds), 2), np.int64), 0
    votes, voted = np.zeros(others), np.empty(others, np.int64)
    for page in range(len(bounds) - 1):
        size = 0
        for key in keys[bounds[page] : bounds[page + 1]]:
            start = end = np.searchsorted(indexed, key)
            while end < min(len(indexed), start + MAX_PAGES_WITH_A_KEY + 1) and indexed[end] == key:
                end += 1
            for other in owners[start : end if end - start <= MAX_PAGES_WITH_A_KEY else start]:
                if not votes[other]:
                    voted[size] = other
                    size += 1
                votes[other] += 1 / (end - start)
        for rank in np.argsort(-votes[voted[:size]], kind="mergesort")[:MAX_CANDIDATES]:
            pairs[count, 0], pairs[count, 1] = page, voted[rank]
            count += 1
        votes[voted[:size]] = 0
    return pairs[:count]
