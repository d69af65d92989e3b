"""The exports of what is kept, which comes back in its files' own columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from django.utils.translation import gettext_noop

from dedupsite.catalog import signals
from dedupsite.catalog.decisions import listed_among
from dedupsite.catalog.exports.tables import RecordTable
from dedupsite.catalog.models import Collection, Url
from dedupsite.catalog.records.entries import Entry
from dedupsite.catalog.records.responses import has_responses, visits_of
from dedupsite.catalog.records.stream import kept_urls, whole_entries
from dedupsite.db import bulk
from dedupsite.dedup.keys import is_request
from dedupsite.printable import printable_urls
from dedupsite.readers.formats.tables import column_names
from dedupsite.writers import ExportFailed, Page
from filters.batches import batched
from similarity.pages.kinds import NOT_CONTENT

_PAGES_A_QUERY = 500
_LISTS_ENDPOINTS = gettext_noop(
    "this collection keeps endpoints; to get its content pages, change its purpose in Settings"
)


class OwnColumns(RecordTable):
    @cached_property
    def header(self) -> list[str]:
        return self._own_header

    @property
    def has_header_row(self) -> bool:
        """Tables that came without one go back without one."""
        return self.header != column_names([], len(self.header))

    @property
    def _own_header(self) -> list[str]:
        names = [self._url_column] if self._url_column == "url" else []
        for upload in self.uploads:
            column = upload.reading.get("column")
            names += [
                self._url_column if n == column else n for n in upload.reading.get("columns", [])
            ]
        names += [self._url_column, *self._other_columns]
        return list(dict.fromkeys([*names, *self._request_columns]))

    def objects(self) -> Iterator[dict[str, Any]]:
        for entry in self.entries():
            cells = self._cells(entry)
            if not entry.text:
                del cells[self._url_column]
            yield self._in_order(cells)

    def _in_order(self, cells: dict[str, Any]) -> dict[str, Any]:
        ranks = self._ranks
        return {n: cells[n] for n in sorted(cells, key=lambda n: ranks.get(n, len(ranks)))}

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.header)}

    def _cells(self, entry: Entry) -> dict[str, Any]:
        return self._request(entry) | self._columns(entry) | {self._url_column: entry.text}

    @cached_property
    def _url_column(self) -> str:
        """The files' own name for it, if they agree on one and use it for nothing else."""
        name = min(self._url_names) if len(self._url_names) == 1 else "url"
        if name in self._other_columns:
            name = "url"
        while name in self._other_columns:
            name += " (kept)"
        return name


class DistinctUrls(OwnColumns):
    """Every URL but exact duplicates, as first written. Of an upload, those that were new in it."""

    decided = False

    @property
    def length(self) -> int:
        return sum(upload.new - upload.forgotten for upload in self.uploads)

    def _entries(self) -> Iterator[Entry]:
        def firsts(keyspace: int, places: Sequence[int]) -> set[int]:
            return {place for (place,) in bulk.rows_at(Url, keyspace, places)}

        return whole_entries(self.collection, self.upload, self.progress, firsts)

    def lines(self) -> Iterator[str]:
        if self.scope:
            return (f"{printable_urls(entry.text)}\n" for entry in self.entries() if entry.text)
        own = self.collection, self.upload, self.progress
        return kept_urls(*own, with_dropped=not self.decided, last_place=self.last_place)


class KeptUrls(DistinctUrls):
    decided = True

    @property
    def length(self) -> int:
        return super().length - (0 if self.upload else self.collection.keyspace.dropped)

    def _entries(self) -> Iterator[Entry]:
        return whole_entries(self.collection, self.upload, self.progress, listed_among)

    @property
    def pages(self) -> Iterator[Page]:
        """For a sitemap. Each has the response that its own spelling got."""
        fetched = has_responses(self.collection)
        listed = (
            (
                (entry.first or entry).place,
                entry.sighting.address,
                entry.kind,
                is_request(entry.detail),
            )
            for entry in self.entries()
            if entry.text
        )
        for some in batched(listed, _PAGES_A_QUERY):
            urls = {place: url for place, url, _, _ in some}
            visits = visits_of(self.collection, urls, True, same_spelling=True) if fetched else {}
            for place, url, kind, request in some:
                yield Page(url, visits[place].response if fetched else None, kind, request)


class ContentUrls(KeptUrls):
    """The clean list as the purpose `content` would have it. The collection's own stays."""

    def _entries(self) -> Iterator[Entry]:
        if self.collection.purpose == "endpoints":  # Its list lacks most of the pages.
            raise ExportFailed(_LISTS_ENDPOINTS)
        asking = {"collection": self.collection, "places": range((self.last_place or 0) + 1)}
        answers: list[tuple[Any, Any]] = signals.judging_asked.send(Collection, **asking)
        _, decisions = answers[0][1]
        for entry in super()._entries():
            if entry.kind not in NOT_CONTENT or (entry.first or entry).place in decisions.kept:
                yield entry

    def lines(self) -> Iterator[str]:
        return (f"{printable_urls(entry.text)}\n" for entry in self.entries() if entry.text)
