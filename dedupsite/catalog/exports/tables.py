"""The rows of an export: which records, and with which columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Max, Min, QuerySet
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.decisions.kept import DOCUMENTS, URLS
from dedupsite.catalog.models import Collection, Document, RecordDetail, Upload
from dedupsite.catalog.records.entries import Entry
from dedupsite.catalog.records.stream import CHANGED, ExportFailed, column_names, whole_entries
from dedupsite.dedup.keys import is_request
from dedupsite.readers.limits import MAX_TABLE_COLUMNS
from dedupsite.readers.parts import MAX_COLUMNS
from dedupsite.readers.storable import original_name

WHAT = {
    "kept": _("Kept URLs"),
    "documents": _("Kept documents"),
    "dropped": _("Dropped in review"),
    "duplicates": _("Duplicates"),
    "rejections": _("Rejections"),
    "report": _("Full report"),
}
NEW = "new"  # An upload's new URLs, dropped or not. It is only offered as text.
_STATUS = {"dropped": "dropped", "duplicates": "duplicate", "rejections": "rejected"}
_AS_GIVEN = {"kept": URLS, "documents": DOCUMENTS}
_REPORT = ["file", "line", "url", "status", "canonical", "reason", "note"]
_FIRST = ["file", "line", "url"]


@dataclass
class Table:
    """What is kept comes back in its files' own columns. The rest lead with the verdict's."""

    collection: Collection
    upload: Upload | None
    what: str
    progress: Callable[[int], None] | None = None
    asked_at: datetime | None = None

    @property
    def decided(self) -> bool:
        """Say whether decisions change it."""
        return self.what not in (NEW, "duplicates", "rejections")

    @cached_property
    def uploads(self) -> list[Upload]:
        uploads: QuerySet[Upload] = self.collection.uploads.order_by("pk")
        return list(uploads.filter(pk=self.upload.pk) if self.upload else uploads)

    @property
    def records(self) -> int:
        """How many records the export goes through."""
        return sum(upload.records for upload in self.uploads)

    @property
    def length(self) -> int:
        """How many rows the export has at most."""
        dropped = self.collection.keyspace.dropped
        documents = sum(upload.documents for upload in self.uploads)
        if self.what == "documents":
            return documents
        if self.what == "dropped":
            return min(dropped + documents, self.records)
        if self.what == "kept":
            unique = sum(upload.new - upload.forgotten for upload in self.uploads)
            return unique if self.upload else unique - dropped
        return sum(getattr(upload, _STATUS.get(self.what, "records")) for upload in self.uploads)

    def entries(self) -> Iterator[Entry]:
        kept = _AS_GIVEN.get(self.what)
        entries = whole_entries(self.collection, self.upload, self.progress, kept)
        return entries if kept else filter(self._wanted, entries)

    def _wanted(self, entry: Entry) -> bool:
        if self.what == "dropped" and entry.document_dropped_by:
            return True
        return entry.status == _STATUS.get(self.what, entry.status)

    @cached_property
    def header(self) -> list[str]:
        if self.what not in _AS_GIVEN:
            return [*self._verdict_columns, *self._renamed.values()]
        names = [self._url_column] if self._url_column == "url" else []
        for upload in self.uploads:
            column = upload.reading.get("column")
            names += [
                self._url_column if n == column else n for n in upload.reading.get("columns", [])
            ]
        names += [self._url_column, *self._other_columns]
        return list(dict.fromkeys([*names, *self._request_columns, *self._text_columns]))

    def rows(self) -> Iterator[list[Any]]:
        """Yield a value for each name in the header."""
        known = {*self._other_columns, *self._url_names}
        for entry in self.entries():
            if not self._columns(entry).keys() <= known:  # Its upload came after the header.
                raise ExportFailed(CHANGED)
            cells = self._cells(entry)
            yield [cells.get(name) for name in self.header]

    def objects(self) -> Iterator[dict[str, Any]]:
        """Yield the rows for JSON Lines, where a report has the form of `dedup --report`."""
        ranks = {name: n for n, name in enumerate(self.header)} if self.what in _AS_GIVEN else {}
        for entry in self.entries():
            if self.what in _AS_GIVEN:
                cells = self._cells(entry)
                if not entry.text:
                    del cells[self._url_column]
                yield {n: cells[n] for n in sorted(cells, key=lambda n: ranks.get(n, len(ranks)))}
            else:
                extra = {"columns": columns} if (columns := self._columns(entry)) else {}
                yield entry.decided.report_row() | self._request(entry) | extra

    def _cells(self, entry: Entry) -> dict[str, Any]:
        if self.what in _AS_GIVEN:
            cells = self._request(entry) | self._columns(entry) | {self._url_column: entry.text}
            if (document := entry.detail.document) and not document.text_column:
                cells |= dict.fromkeys(self._text_columns, document.text)
            return cells
        cells = entry.decided.report_row()
        first = cells.pop("first") or {}
        cells |= self._request(entry)
        originals = {
            self._renamed.get(name, name): value for name, value in self._columns(entry).items()
        }
        return originals | cells | {f"first {name}": value for name, value in first.items()}

    @staticmethod
    def _columns(entry: Entry) -> dict[str, Any]:
        detail = entry.detail
        return detail.columns | detail.document.columns if detail.document else detail.columns

    @cached_property
    def _verdict_columns(self) -> list[str]:
        return [*_REPORT, *(f"first {name}" for name in _FIRST), *self._request_columns]

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """The name of each of the files' own columns, beside the verdict's."""
        taken = {*self._verdict_columns, *self._other_columns}
        return {
            name: original_name(name, taken) if name in self._verdict_columns else name
            for name in self._other_columns
        }

    @staticmethod
    def _request(entry: Entry) -> dict[str, str]:
        detail = entry.detail
        if not is_request(detail):
            return {}
        body = detail.body.decode(errors="backslashreplace")
        return {"method": detail.method, "request body": body, "request type": detail.content_type}

    @cached_property
    def _request_columns(self) -> list[str]:
        details = RecordDetail.objects.filter(collection=self.collection)
        if self.upload:
            ends = self.upload.spans.aggregate(a=Min("first_place"), b=Max("last_place"))
            details = details.filter(place__range=(ends["a"] or 0, ends["b"] or 0))
        any_request = details.exclude(method="GET", body=b"").exists()
        return ["method", "request body", "request type"] if any_request else []

    @cached_property
    def _text_columns(self) -> list[str]:
        """Where an export of documents puts a text that stood in no column, as that of a WARC."""
        documents = Document.objects.filter(collection=self.collection, text_column="")
        if self.what != "documents" or not documents.exists():
            return []
        # A record with a column of that name has its document there, and so needs no other.
        return ["text"]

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
        if (
            self._url_names == {"id"} and documents.exists()
        ):  # Such a URL is also the document's id.
            names.pop("id", None)
        return list(names)

    @cached_property
    def _url_names(self) -> set[str]:
        return {upload.reading.get("column") or "url" for upload in self.uploads if upload.records}

    @cached_property
    def _url_column(self) -> str:
        """The files' own name for it, if they agree on one and use it for nothing else."""
        name = min(self._url_names) if len(self._url_names) == 1 else "url"
        if name in self._other_columns:
            name = "url"
        while name in self._other_columns:
            name += " (kept)"
        return name
