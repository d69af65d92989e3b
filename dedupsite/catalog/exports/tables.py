"""What every export is made from: a table of rows about a collection, or about one upload."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar

from django.conf import settings
from django.db.models import Max, Min, QuerySet

from dedupsite.catalog.export_kinds import WHAT, code_of
from dedupsite.catalog.exports.readiness import analyzed_place
from dedupsite.catalog.models import Collection, Document, RecordDetail, Upload
from dedupsite.catalog.records.entries import Entry
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.stream import CHANGED, ExportFailed, column_names
from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import REQUEST_COLUMNS, request_cells
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from dedupsite.printable import printable_urls
from dedupsite.readers.limits import MAX_TABLE_COLUMNS
from dedupsite.readers.parts import MAX_COLUMNS
from dedupsite.writers import Destination
from dedupsite.writers.tables import ColumnType
from filters.messages import Message


@dataclass
class Table(ABC):
    collection: Collection
    upload: Upload | None
    what: str
    progress: Callable[[int], None] | None = None
    asked_at: datetime | None = None
    scope: dict[str, Any] = field(default_factory=dict)  # What a Selection is given.
    note: str = ""  # Once it has been written: why it has nothing to report.
    destination: Destination = field(default_factory=lambda: Destination(scratch=settings.HOME))

    decided: ClassVar[bool] = True  # Whether the analysis and decisions change it.

    @property
    def needs_analysis(self) -> bool:
        return self.decided or "kind" in self.scope

    @cached_property
    def last_place(self) -> int | None:
        """URLs that the API got after the export was asked for may not have been judged yet."""
        return analyzed_place(self.collection) if self.needs_analysis else None

    @cached_property
    def uploads(self) -> list[Upload]:
        uploads: QuerySet[Upload] = self.collection.uploads.order_by("pk")
        return list(uploads.filter(pk=self.upload.pk) if self.upload else uploads)

    @property
    def records(self) -> int:
        """How many records the export goes through."""
        return sum(upload.records for upload in self.uploads)

    @property
    def work(self) -> int:
        """How long it takes, as a number of plain records."""
        return self.records

    @property
    def length(self) -> int:
        """How many rows the export has at most."""
        return self.records

    @property
    def summary(self) -> str:
        """Once it has been written: what a sitemap holds, and what it leaves out."""
        lines = self.destination.summary
        return Message("{causes}.", causes=lines) if lines else ""

    @property
    def types(self) -> Mapping[str, ColumnType]:
        return {}

    @property
    def has_header_row(self) -> bool:
        return True

    @property
    @abstractmethod
    def header(self) -> list[str]: ...

    @abstractmethod
    def rows(self) -> Iterator[list[Any]]:
        """For CSV, XLSX and Parquet: yield a value for each name in the header."""

    @abstractmethod
    def objects(self) -> Iterator[dict[str, Any]]:
        """For JSON Lines."""

    @abstractmethod
    def lines(self) -> Iterator[str]:
        """For text: yield whole lines, safe to print."""


def table_of(
    collection: Collection, upload: Upload | None, what: str, scope: dict[str, Any] | None = None
) -> Table:
    table: Table = code_of(WHAT[what].table)(collection, upload, what, scope=scope or {})
    return table


class RecordTable(Table):
    """A table with a row for each of some records, which has their files' own columns."""

    lists_excluded: ClassVar[bool] = False

    def entries(self) -> Iterator[Entry]:
        entries, last = self._entries(), self.last_place
        if last is not None:
            entries = (entry for entry in entries if entry.place <= last)
        if not self.scope:
            yield from entries
            return
        self.note = NOTHING_IN_SCOPE
        for entry in Selection(self.collection, self.scope).marked(entries, self.decided):
            if not (entry.excluded or (entry.rejection and self.lists_excluded)):
                self.note = ""
            if self.lists_excluded or not entry.excluded:
                yield entry

    @abstractmethod
    def _entries(self) -> Iterator[Entry]: ...

    @abstractmethod
    def _cells(self, entry: Entry) -> dict[str, Any]: ...

    def rows(self) -> Iterator[list[Any]]:
        known = {*self._other_columns, *self._url_names}
        for entry in self.entries():
            if not self._columns(entry).keys() <= known:  # Its upload came after the header.
                raise ExportFailed(CHANGED)
            cells = self._cells(entry)
            yield [cells.get(name) for name in self.header]

    def lines(self) -> Iterator[str]:
        return (f"{printable_urls(entry.label)}\n" for entry in self.entries())

    @staticmethod
    def _columns(entry: Entry) -> dict[str, Any]:
        detail = entry.detail
        return detail.columns | detail.document.columns if detail.document else detail.columns

    @staticmethod
    def _request(entry: Entry) -> dict[str, str]:
        return request_cells(entry.detail) if is_request(entry.detail) else {}

    @cached_property
    def _request_columns(self) -> list[str]:
        details = RecordDetail.objects.filter(collection=self.collection)
        if self.upload:
            ends = self.upload.spans.aggregate(a=Min("first_place"), b=Max("last_place"))
            details = details.filter(place__range=(ends["a"] or 0, ends["b"] or 0))
        any_request = details.exclude(method="GET", body=b"").exists()
        return [*REQUEST_COLUMNS] if any_request else []

    @cached_property
    def _other_columns(self) -> list[str]:
        """All but the URL's, or if there are more than a table can hold, enough to show that."""
        names = {
            name: None
            for upload in self.uploads
            for name in upload.reading.get("columns", [])
            if name not in (upload.reading["column"], "url")
        }
        # A reading lists only the first columns, and only one part's choice for the URL.
        documents = Document.objects.filter(collection=self.collection)
        if any(len(upload.reading.get("columns", [])) >= MAX_COLUMNS for upload in self.uploads):
            for held in documents.values_list("text_column", "html_column").distinct():
                names |= dict.fromkeys(filter(None, held))
        if RecordDetail.objects.filter(collection=self.collection).exists():
            for name in column_names(self.collection, self.upload):
                if len(names) <= MAX_TABLE_COLUMNS or name in self._url_names or name == "url":
                    names[name] = None
        # Such a URL is also the document's id.
        if self._url_names == {"id"} and documents.exists():
            names.pop("id", None)
        return list(names)

    @cached_property
    def _url_names(self) -> set[str]:
        return {upload.reading.get("column") or "url" for upload in self.uploads if upload.records}
