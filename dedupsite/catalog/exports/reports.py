"""The exports that say what became of each record, and lead with the columns that say so."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from dedupsite.catalog.exports.tables import RecordTable
from dedupsite.catalog.records.entries import Entry
from dedupsite.catalog.records.stream import whole_entries
from dedupsite.dedup.outcomes import Outcome
from dedupsite.printable import printable_urls
from dedupsite.readers.storable import original_name

_REPORT = ["file", "line", "url", "status", "canonical", "reason", "note"]
_FIRST = ["first file", "first line", "first url"]


class _Outcomes(RecordTable):
    def _entries(self) -> Iterator[Entry]:
        return filter(self._wanted, whole_entries(self.collection, self.upload, self.progress))

    def _wanted(self, entry: Entry) -> bool:
        return True

    def _outcome(self, entry: Entry) -> Outcome:
        return entry.decided._replace(kind=entry.kind)

    @cached_property
    def header(self) -> list[str]:
        return [*self._outcome_columns, *self._renamed.values()]

    def objects(self) -> Iterator[dict[str, Any]]:
        """They have the form of `clean --report`, or of `dedup --report` unless `decided`."""
        for entry in self.entries():
            extra = {"columns": columns} if (columns := self._columns(entry)) else {}
            yield self._outcome(entry).report_row() | self._request(entry) | extra

    def _cells(self, entry: Entry) -> dict[str, Any]:
        cells: dict[str, Any] = self._outcome(entry).report_row() | self._request(entry)
        first = cells.pop("first") or {}
        originals = {self._renamed.get(n, n): value for n, value in self._columns(entry).items()}
        return originals | cells | {f"first {name}": value for name, value in first.items()}

    @cached_property
    def _outcome_columns(self) -> list[str]:
        return [*_REPORT, *_FIRST, *["kind"] * self.decided, *self._request_columns]

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """The name of each of the files' own columns, beside the outcome's."""
        taken = {*self._outcome_columns, *self._other_columns}
        return {
            name: original_name(name, taken) if name in self._outcome_columns else name
            for name in self._other_columns
        }


class Report(_Outcomes):
    lists_excluded = True

    def lines(self) -> Iterator[str]:
        for entry in self.entries():
            reasons = ", ".join(entry.decided.reasons)
            yield f"{entry.status}\t{reasons}\t{printable_urls(entry.label)}\n"


class Dropped(_Outcomes):
    @property
    def length(self) -> int:
        documents = sum(upload.documents for upload in self.uploads)
        return min(self.collection.keyspace.dropped + documents, self.records)

    def _wanted(self, entry: Entry) -> bool:
        return bool((entry.dropped and not entry.decided.first) or entry.document_dropped_by)


class _OfOneStatus(_Outcomes):
    decided = False
    _status: str

    @property
    def length(self) -> int:
        return sum(getattr(upload, self._status) for upload in self.uploads)

    def _wanted(self, entry: Entry) -> bool:
        return entry.outcome.status == self._status

    def _outcome(self, entry: Entry) -> Outcome:
        return entry.outcome._replace(remarks=("forgotten",) * entry.forgotten)


class Duplicates(_OfOneStatus):
    _status = "duplicate"


class Rejections(_OfOneStatus):
    _status = "rejected"
