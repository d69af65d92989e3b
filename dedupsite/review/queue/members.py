"""The members of clusters as pages and exports show them."""

from collections.abc import Collection as Several
from collections.abc import Sequence
from typing import Any, NamedTuple

from dedupsite.catalog.decisions import DOCUMENTS, URLS
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import Entry, entries_at, visits_at
from dedupsite.catalog.verdicts import verdicts_at
from dedupsite.db import bulk
from dedupsite.review.models import Clustering, TextMatch, UrlMatch
from dedupsite.review.queue.differences import highlighted
from filters.responses import Response
from similarity.pages.verdicts import verdict_on
from similarity.texts.nearness import Nearness


class Shown(NamedTuple):
    entry: Entry
    kept: bool
    dropped: bool
    nearness: Nearness | None
    pieces: Sequence[tuple[str, bool]] = ()
    verdict: tuple[str, str] = ("", "")  # Against the first that is shown, with its evidence.
    response: Response | None = None

    @property
    def repeats(self) -> bool:
        """Say whether it is the same page with the same text again, and so needs no decision."""
        return not (self.kept or self.dropped or self.entry.forgotten)


class Members:
    """Looks up places of any kind of cluster together, with a fixed number of queries."""

    def __init__(
        self, collection: Collection, clustering: Clustering, places: Several[int]
    ) -> None:
        self.entries = {entry.place: entry for entry in entries_at(collection, list(places))}
        texts = {p: entry.text_number for p, entry in self.entries.items() if entry.text_number}
        self._kept_urls = URLS.kept_among(collection.keyspace_id, places)
        self._kept_documents = DOCUMENTS.kept_among(collection.keyspace_id, texts)
        self._texts = _nearness(TextMatch, clustering, set(texts.values()))
        self._firsts = {p: e.first.place if e.first else p for p, e in self.entries.items()}
        urls = sorted(set(self._firsts.values()))
        self._verdicts = verdicts_at(collection.keyspace_id, urls)
        self._visits = visits_at(collection, urls) if clustering.has_responses else {}
        self._urls = _nearness(UrlMatch, clustering, places if clustering.near_urls else ())

    def judged(self, kind: str, places: Sequence[int], representative: int) -> list[Shown]:
        """As `of`, with their responses and verdicts. The representative must be one of its own."""
        against, shown = self._verdicts.get(self._firsts.get(representative, 0)), []
        for member in self.of(kind, places):
            url = self._firsts[member.entry.place]
            if against and member.entry.text and member.entry.place != representative:
                member = member._replace(verdict=verdict_on(self._verdicts[url], against))
            visit = self._visits.get(url)
            shown.append(member._replace(response=visit.response if visit else None))
        return shown

    def of(self, kind: str, places: Sequence[int]) -> list[Shown]:
        """Members can be gone since the last run, if their upload is being removed."""
        entries = [self.entries[place] for place in places if place in self.entries]
        if kind != "text":
            near = self._urls if kind == "simhash" else {}
            kept = self._kept_urls
            return [Shown(e, e.place in kept, e.dropped, near.get(e.place)) for e in entries]
        return [
            Shown(
                entry,
                entry.place in self._kept_documents,
                entry.document_dropped,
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
