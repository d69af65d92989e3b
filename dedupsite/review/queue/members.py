"""The members of clusters as pages and exports show them."""

from collections.abc import Collection as Several
from collections.abc import Sequence
from typing import Any, NamedTuple

from dedupsite.catalog.decisions.kept import DOCUMENTS
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records.entries import Entry, entries_at
from dedupsite.db import bulk
from dedupsite.review.models import Clustering, TextMatch, UrlMatch
from dedupsite.review.queue.differences import highlighted
from similarity.texts.nearness import Nearness


class Shown(NamedTuple):
    entry: Entry
    dropped: bool
    repeats: bool  # It is the same page with the same text again, and so needs no decision.
    nearness: Nearness | None
    pieces: Sequence[tuple[str, bool]] = ()


class Members:
    """Looks up places of any kind of cluster together, with a fixed number of queries."""

    def __init__(
        self, collection: Collection, clustering: Clustering, places: Several[int]
    ) -> None:
        self.entries = {entry.place: entry for entry in entries_at(collection, list(places))}
        texts = {p: entry.text_number for p, entry in self.entries.items() if entry.text_number}
        self._firsts = DOCUMENTS.firsts(collection.keyspace_id, texts)
        self._texts = _nearness(TextMatch, clustering, set(texts.values()))
        self._urls = _nearness(UrlMatch, clustering, places if clustering.near_urls else ())

    def of(self, kind: str, places: Sequence[int]) -> list[Shown]:
        """Members can be gone since the last run, if their upload is being removed."""
        entries = [self.entries[place] for place in places if place in self.entries]
        if kind != "text":
            near = self._urls if kind == "simhash" else {}
            return [Shown(e, bool(e.dropped_by), False, near.get(e.place)) for e in entries]
        return [
            Shown(
                entry,
                bool(entry.document_dropped_by),
                self._firsts.get(entry.place) != entry.place,
                self._texts.get(entry.text_number or 0),
            )
            for entry in entries
        ]


def with_differences(kind: str, members: list[Shown], against_first: bool) -> list[Shown]:
    """Mark what sets each URL apart: from all the others, or for all but the first from that."""
    if kind == "text":
        return [m._replace(pieces=highlighted(m.entry.label, [])) for m in members]
    urls = [member.entry.text for member in members]
    return [
        member._replace(pieces=highlighted(urls[n], urls[:1] if n and against_first else urls))
        for n, member in enumerate(members)
    ]


def _nearness(model: Any, clustering: Clustering, keys: Several[int]) -> dict[int, Nearness]:
    rows = bulk.rows_at(model, clustering.pk, keys, "similarity", "distance")
    return {key: Nearness(*values) for key, *values in rows}
