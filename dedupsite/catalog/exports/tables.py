"""The rows of an export: which records, and with which columns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Max, Min, QuerySet
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.entries import Entry
from dedupsite.catalog.exports.streams import whole_entries
from dedupsite.catalog.ledgers import DOCUMENTS, URLS
from dedupsite.catalog.models import Collection, Document, RecordDetail, Upload
from dedupsite.readers.keys import is_request

WHAT = {
    "kept": _("Kept URLs"),
    "documents": _("Kept documents"),
    "dropped": _("Dropped in review"),
    "duplicates": _("Duplicates"),
    "rejections": _("Rejections"),
    "report": _("Full report"),
}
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
            own = [*_REPORT, *(f"first {name}" for name in _FIRST), *self._request_columns]
            return own + [self._beside(own, name) for name in self._other_columns]
        names = [self._url_column] if self._url_column == "url" else []
        for upload in self.uploads:
            column = upload.reading.get("column")
            names += [
                self._url_column if n == column else n for n in upload.reading.get("columns", [])
            ]
        return list(
            dict.fromkeys([*names, self._url_column, *self._request_columns, *self._text_columns])
        )

    def rows(self) -> Iterator[list[Any]]:
        """Yield a value for each name in the header."""
        for entry in self.entries():
            cells = self._cells(entry)
            yield [cells.get(name) for name in self.header]

    def objects(self) -> Iterator[dict[str, Any]]:
        """Yield the rows for JSON Lines, where a report has the form of `dedup --report`."""
        for entry in self.entries():
            if self.what in _AS_GIVEN:
                cells = self._cells(entry)
                if not entry.text:
                    del cells[self._url_column]
                yield {name: cells[name] for name in self.header if name in cells} | cells
            else:
                extra = {"columns": columns} if (columns := self._columns(entry)) else {}
                yield self._verdict(entry) | self._request(entry) | extra

    def _cells(self, entry: Entry) -> dict[str, Any]:
        if self.what in _AS_GIVEN:
            cells = self._request(entry) | self._columns(entry) | {self._url_column: entry.text}
            if (document := entry.detail.document) and not document.text_column:
                cells |= dict.fromkeys(self._text_columns, document.text)
            return cells
        cells = self._verdict(entry)
        first = cells.pop("first") or {}
        cells |= self._request(entry)
        own = self.header[: len(self.header) - len(self._other_columns)]
        originals = {self._beside(own, name): value for name, value in self._columns(entry).items()}
        return originals | cells | {f"first {name}": value for name, value in first.items()}

    @staticmethod
    def _columns(entry: Entry) -> dict[str, Any]:
        detail = entry.detail
        return detail.columns | detail.document.columns if detail.document else detail.columns

    @staticmethod
    def _beside(taken: list[str], name: str) -> str:
        return f"{name} (original)" if name in taken else name

    @staticmethod
    def _verdict(entry: Entry) -> dict[str, Any]:
        row = entry.outcome.report_row()
        if entry.stand_in:
            first, reason = entry.stand_in.sighting.where, ", ".join(entry.reasons)
            row |= {"status": entry.status, "first": first, "reason": reason}
        elif entry.document_stand_in:
            stand_in, by = entry.document_stand_in.label, entry.document_dropped_by
            dropping = f"decision {by} dropped its document in favour of {stand_in}"
            row["note"] = "; ".join([*entry.outcome.notes, dropping])
        if entry.forgotten:
            row["note"] = "; ".join([*entry.outcome.notes, "forgotten"])
        return row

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
        names = (
            name
            for upload in self.uploads
            for name in upload.reading.get("columns", [])
            if name != upload.reading["column"]
        )
        return list(dict.fromkeys(names))

    @cached_property
    def _url_column(self) -> str:
        """The files' own name for it, if they agree on one."""
        names = {upload.reading.get("column") or "url" for upload in self.uploads if upload.records}
        name = names.pop() if len(names) == 1 else "url"
        while name in self._other_columns:
            name += " (kept)"
        return name
