"""The export of documents: the rows of `dedupsite documents`, and their records' own columns."""

import pickle
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from typing import Any, ClassVar

from dedupsite.catalog import signals
from dedupsite.catalog.decisions import DOCUMENTS, URLS
from dedupsite.catalog.exports.kept import OwnColumns
from dedupsite.catalog.models import Collection, Response
from dedupsite.catalog.records.entries import Entry
from dedupsite.catalog.records.responses import fetched_documents, has_responses
from dedupsite.catalog.records.stream import place_windows, stored_batches, whole_entries_at
from dedupsite.db import bulk
from dedupsite.dedup.corpus.document_list import COLUMNS, Document, DocumentList, text_row
from dedupsite.dedup.run import parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import Spool
from dedupsite.printable import printable_urls
from dedupsite.writers.tables import ColumnType
from filters.batches import batched

_ROWS_A_STEP = 2000
_COST_OF_ANALYSIS = 20  # Judging a fetched page takes at least as long as exporting so many URLs.
_READING, _JUDGING, _WRITING = _STAGES = range(3)
_NONE = -1


class Documents(OwnColumns):
    """Fetched pages come from an analysis of the whole collection, whatever part is asked for.

    A text that came with no response is a document as it stands, unless a decision dropped it.
    """

    as_markdown: ClassVar[bool] = False
    _rows: "_Rows"

    @cached_property
    def records(self) -> int:
        return sum(upload.records for upload in self.collection.uploads.all())

    @property
    def work(self) -> int:
        return self.records * (_COST_OF_ANALYSIS if has_responses(self.collection) else 1)

    @property
    def length(self) -> int:
        return sum(upload.documents for upload in self.uploads)

    @cached_property
    def header(self) -> list[str]:
        """The new columns come last, for programs that go by position."""
        return list(dict.fromkeys([*self._own_header, "text", *COLUMNS]))

    @property
    def types(self) -> Mapping[str, ColumnType]:
        return {name: own for name, own in COLUMNS.items() if name not in self._other_columns}

    def objects(self) -> Iterator[dict[str, Any]]:
        return (self._in_order(self._cells(entry)) for entry in self.entries())

    def lines(self) -> Iterator[str]:
        for entry in self.entries():
            yield f"{printable_urls(self._page_url(entry) or entry.label)}\n"

    def entries(self) -> Iterator[Entry]:
        with _Rows() as self._rows:
            self._analyze()
            yield from super().entries()

    def _analyze(self) -> None:
        collection, judged = self.collection, count(1)
        batches = stored_batches(
            collection, None, True, True, lambda n: self._report(_READING, n), self.last_place
        )
        with DocumentList(collection.rules, None, False, self.as_markdown) as found:
            found.on_judged = lambda _: self._report(_JUDGING, next(judged))
            found.read(parsed_batches(batches, collection.rules, None))
            asking = {"collection": collection, "places": found.places}
            answers: list[tuple[Any, Any]] = signals.judging_asked.send(Collection, **asking)
            options, decisions = answers[0][1]
            found.judge(options, decisions, Scope())
            self._rows.keep(collection, found)

    def _entries(self) -> Iterator[Entry]:
        keyspace = self.collection.keyspace_id
        for window in place_windows(self.collection, None, lambda n: self._report(_WRITING, n)):
            sources = self._rows.pages_listed_in(window)
            sources |= {place: place for place in self._texts_in(window)}
            places = [sources[place] for place in sorted(sources)]
            if self.upload:
                firsts = DOCUMENTS.firsts(keyspace, places)
                places = [place for place in places if self._is_uploaded(firsts.get(place, place))]
            yield from whole_entries_at(self.collection, places)

    def _texts_in(self, window: range) -> set[int]:
        """Return the kept texts that have no response, and whose URL has no fetched page."""
        keyspace = self.collection.keyspace_id
        kept = DOCUMENTS.kept_among(keyspace, window)
        urls = URLS.firsts(keyspace, kept - _fetched_among(self.collection, kept))
        fetched = {each.url for each in fetched_documents(self.collection, {*urls.values()})}
        return {place for place, url in urls.items() if url not in fetched}

    def _is_uploaded(self, place: int) -> bool:
        at = bisect_left(self._spans, (place, 0))
        return at < len(self._spans) and self._spans[at][1] <= place

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        assert self.upload
        return sorted(self.upload.spans.values_list("last_place", "first_place"))

    def _cells(self, entry: Entry) -> dict[str, Any]:
        row = self._rows.row_of(entry.place) or text_row(entry.sighting)
        own = self._request(entry) | self._columns(entry)
        if entry.text:
            own[self._url_column] = self._page_url(entry, row) or entry.text
        return row | own

    def _page_url(self, entry: Entry, row: dict[str, Any] | None = None) -> str | None:
        """A page's best URL need not be that of the record which gave its text."""
        if not self._rows.is_page(entry.place):
            return None
        url: str | None = (row or self._rows.row_of(entry.place))["url"]
        return url

    def _report(self, stage: int, done: int) -> None:
        if self.progress:
            self.progress((stage * self.records + min(done, self.records)) // len(_STAGES))


class MarkdownDocuments(Documents):
    as_markdown = True


class _Rows(ExitStack):
    """What the analysis gave, by place. The rows wait on disk."""

    def keep(self, collection: Collection, found: DocumentList) -> None:
        self._spool, self._places = self.enter_context(Spool()), found.places
        # By record: its row in the spool, and the record that gave the text of the page it lists.
        self._pieces, self._sources = (array("i", [_NONE]) * found.records for _ in range(2))
        self._is_page = bytearray(found.records)
        for some in batched(map(self._put_aside, found.documents()), _ROWS_A_STEP):
            places = {self._places[record] for _, record, _ in some}
            fetched = _fetched_among(collection, places)
            firsts = DOCUMENTS.firsts(collection.keyspace_id, places - fetched)
            for piece, record, listed in some:
                if (place := self._places[record]) in fetched:
                    self._pieces[record], self._sources[listed] = piece, record
                    self._is_page[record] = True
                elif (first := self._record_at(firsts.get(place, place))) is not None:
                    self._pieces[first] = piece

    def pages_listed_in(self, window: range) -> dict[int, int]:
        """Return the place of each one's text, by that of its URL."""
        ends = (bisect_left(self._places, place) for place in (window.start, window.stop))
        listed = (record for record in range(*ends) if self._sources[record] != _NONE)
        return {self._places[record]: self._places[self._sources[record]] for record in listed}

    def is_page(self, place: int) -> bool:
        return (record := self._record_at(place)) is not None and bool(self._is_page[record])

    def row_of(self, place: int) -> dict[str, Any]:
        """It is empty if the analysis gave none."""
        if (record := self._record_at(place)) is None or self._pieces[record] == _NONE:
            return {}
        row: dict[str, Any] = pickle.loads(self._spool.read(self._pieces[record]))
        return row

    def _put_aside(self, document: Document) -> tuple[int, int, int]:
        return self._spool.append(pickle.dumps(document.row)), document.record, document.listed

    def _record_at(self, place: int) -> int | None:
        at = bisect_left(self._places, place)
        return at if at < len(self._places) and self._places[at] == place else None


def _fetched_among(collection: Collection, places: set[int]) -> set[int]:
    return {place for (place,) in bulk.rows_at(Response, collection.pk, places)}
