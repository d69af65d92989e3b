"""Finds the stored near-copies of a pasted text."""

from collections.abc import Iterator
from heapq import nlargest, nsmallest
from typing import NamedTuple

import numpy as np

from dedupsite.catalog.records import text_of, texts_with
from dedupsite.dedup.keys import text_digest
from dedupsite.review.clustering.boilerplate import Boilerplates, as_array
from dedupsite.review.models import Boilerplate, Clustering, Signature
from filters.batches import batched
from filters.compiling import Array
from similarity.lsh.methods import banding_for
from similarity.lsh.signatures import as_words, simhashes
from similarity.texts.boilerplate import NONE, own_shingles
from similarity.texts.shingles import jaccard, shingle_sets

LEAST_SIMILARITY = 0.3
_MOST_SHOWN, _MOST_VERIFIED, _MOST_HOSTS = 25, 100, 5
_ROWS_A_QUERY, _HOSTS_A_QUERY = 50_000, 200


class Hit(NamedTuple):
    similarity: float
    distance: int
    text: int


def near_copies(clustering: Clustering, pasted: str) -> list[Hit]:
    """Return the nearest texts first. It reads every stored SimHash, and verifies the closest."""
    collection = clustering.collection_id
    exact = list(texts_with(collection, [text_digest(pasted)]).values())
    whole = shingle_sets([pasted]).hashes
    if not len(whole):
        return [Hit(1.0, 0, number) for number in exact]
    # A whole page may have been pasted, while its stored copy is signed without its boilerplate.
    frames = [NONE, *_boilerplates_in(clustering, whole)]
    forms = simhashes(own_shingles([pasted] * len(frames), frames))
    closest = nsmallest(_MOST_VERIFIED, _within_reach(clustering, forms))
    hits = []
    numbers = {*exact, *(number for _, number in closest)}
    for number, common in Boilerplates(clustering).of_texts(numbers).items():
        sets = own_shingles([pasted, text_of(collection, number)], [common, common])
        similarity = jaccard(np.sort(sets.run(0)), np.sort(sets.run(1)))
        ours, theirs = simhashes(sets)[:, : clustering.text_method.bits // 64]
        if similarity >= LEAST_SIMILARITY:
            hits.append(Hit(similarity, int(np.bitwise_count(ours ^ theirs).sum()), number))
    return sorted(hits, key=lambda hit: (-hit.similarity, hit.text))[:_MOST_SHOWN]


def _boilerplates_in(clustering: Clustering, shingles: Array) -> list[Array]:
    stored = Boilerplate.objects.filter(clustering=clustering)
    hosts, own = list(stored.values_list("host_key", flat=True)), np.sort(shingles)
    rows = (stored.filter(host_key__in=some) for some in batched(hosts, _HOSTS_A_QUERY))
    arrays = (as_array(row) for some in rows for row in some.values_list("shingles", flat=True))
    frames = ((jaccard(own, frame), frame) for frame in arrays)
    return [frame for share, frame in nlargest(_MOST_HOSTS, frames, lambda f: f[0]) if share]


def _within_reach(clustering: Clustering, forms: Array) -> Iterator[tuple[int, int]]:
    signatures = Signature.objects.filter(clustering=clustering).order_by("place")
    reach, after = banding_for(LEAST_SIMILARITY).distance, 0
    while rows := list(
        signatures.filter(place__gt=after).values_list("place", "simhash")[:_ROWS_A_QUERY]
    ):
        stored = as_words(bytes(simhash) for _, simhash in rows)
        distances = np.bitwise_count(stored[:, None] ^ forms).sum(axis=2).min(axis=1)
        yield from ((int(distances[n]), rows[n][0]) for n in np.flatnonzero(distances <= reach))
        after = rows[-1][0]
