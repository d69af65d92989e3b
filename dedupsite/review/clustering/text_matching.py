"""Signs the queued texts, and matches them against the stored signatures."""

from collections.abc import Iterator, Sequence

import numpy as np

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Text
from dedupsite.catalog.records import decompressed, light_batches, text_of, texts_of
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review import sql
from dedupsite.review.clustering.boilerplate import Boilerplates
from dedupsite.review.clustering.groups import mark_dirty
from dedupsite.review.clustering.text_groups import leaders_of, reassign_texts, text_group
from dedupsite.review.models import Clustering, Signature, TextMatch, Unmatched
from filters.compiling import Array
from similarity.lsh.matching import Leaders, Match
from similarity.lsh.recent import RecentSets
from similarity.lsh.signatures import Signatures, sign
from similarity.texts.boilerplate import own_shingles
from similarity.texts.shingles import in_lots

TEXTS_A_STEP = 2500
_LEADERS_A_QUERY = 20_000
_MATCH = "leader similarity distance missed"


def sign_texts(lease: Lease, clustering: Clustering, after: int, last: int) -> None:
    boilerplates, method = Boilerplates(clustering), clustering.text_method
    for numbers in _waiting(clustering, lease.job.position.get("after", after), last):
        rows, common = [], boilerplates.of_texts(numbers)
        for texts in texts_of(clustering.collection_id, numbers):
            own = iter(texts)
            for lot in in_lots(texts.values()):
                some = [next(own) for _ in lot]
                signed = sign(own_shingles(lot, [common[number] for number in some]), method)
                rows += [(n, *pair) for n, pair in zip(some, signed.as_bytes(), strict=True)]
        with lease.step() as job:
            update = bulk.or_update("clustering_id, place", "simhash bands")
            bulk.insert(Signature, clustering.pk, "place simhash bands", rows, update)
            job.position = {"after": numbers[-1]}


def match_texts(lease: Lease, clustering: Clustering, mark: bool) -> None:
    """Empty the queue. Each step stores some texts' matches together with their documents' rows."""
    leaders, after = Leaders(clustering.text_method, StoredSets(clustering)), 0
    while settled := sql.settled_leaders(clustering.pk, after, _LEADERS_A_QUERY):
        leaders.restore(*_signatures(clustering, settled))
        after = settled[-1][0]
    for waiting in _waiting(clustering, 0, 2**62):
        rows = sorted(bulk.rows_at(Signature, clustering.pk, waiting, "simhash", "bands"))
        numbers, signatures = _signatures(clustering, rows)
        found, missed = leaders.match(numbers, signatures)
        matches = {n: found.get(n) or Match(n, 1.0, 0) for n in numbers}
        old = leaders_of(clustering, numbers)
        moved = {n: match.leader for n, match in matches.items() if old.get(n) != match.leader}
        with lease.step() as job:
            collection = lock_collection(clustering.collection_id).collection
            stored = [(n, *match, missed.get(n, 0.0)) for n, match in matches.items()]
            update = bulk.or_update("clustering_id, place", _MATCH)
            bulk.insert(TextMatch, clustering.pk, f"place {_MATCH}", stored, update)
            reassign_texts(collection, clustering, old, moved)
            if mark:
                touched = {*moved.values(), *(old[n] for n in moved if n in old)}
                mark_dirty(clustering, set(map(text_group, touched)))
            bulk.delete_at(Unmatched, clustering.pk, waiting)
            job.done += 1


class StoredSets:
    """The shingles of stored texts. What is expected is fetched together, if it comes to that."""

    def __init__(self, clustering: Clustering) -> None:
        self._collection = clustering.collection_id
        self._boilerplates = Boilerplates(clustering)
        self._recent = RecentSets(self._make)
        self._expected: Sequence[int] = ()
        self._contents: dict[int, bytes] = {}
        self._common: dict[int, Array] = {}

    def expect(self, numbers: Sequence[int]) -> None:
        self._expected = numbers

    def sorted_set(self, number: int) -> Array:
        return self._recent[number]

    def _make(self, number: int) -> Array:
        if self._expected:
            self._fetch({n for n in self._expected if n not in self._recent})
        if number in self._contents:
            text, common = decompressed(self._contents[number]), self._common[number]
        else:
            text = text_of(self._collection, number)
            common = self._boilerplates.of_texts([number])[number]
        return np.sort(own_shingles([text], [common]).hashes)

    def _fetch(self, numbers: set[int]) -> None:
        sizes = bulk.rows_at(Text, self._collection, numbers, "LENGTH(content)")
        lightest = next(light_batches(sorted(sizes, key=lambda row: row[1])), [])
        self._contents = dict(bulk.rows_at(Text, self._collection, lightest, "content"))
        self._common, self._expected = self._boilerplates.of_texts(self._contents), ()


def _waiting(clustering: Clustering, after: int, last: int) -> Iterator[list[int]]:
    queue = Unmatched.objects.filter(clustering=clustering, place__lte=last).order_by("place")
    while some := list(
        queue.filter(place__gt=after).values_list("place", flat=True)[:TEXTS_A_STEP]
    ):
        yield some
        after = some[-1]


def _signatures(
    clustering: Clustering, rows: Sequence[tuple[int, bytes, bytes]]
) -> tuple[list[int], Signatures]:
    pairs = [(simhash, bands) for _, simhash, bands in rows]
    return [row[0] for row in rows], Signatures.from_bytes(pairs, clustering.text_method)
