"""Stored records together with what became of them."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Collection as Several
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Model
from django.urls import reverse

from dedupsite.catalog import sql
from dedupsite.catalog.decisions import DOCUMENTS, URLS, decision_reason
from dedupsite.catalog.models import (
    BY_ANALYSIS,
    Collection,
    Duplicate,
    Forgotten,
    Pair,
    Record,
    RecordDetail,
    Rejection,
    Repeat,
    Route,
    Span,
    Upload,
    UrlVerdict,
)
from dedupsite.catalog.records.documents import text_numbers
from dedupsite.catalog.verdicts import best_spellings
from dedupsite.db import bulk
from dedupsite.db.cursors import page_of
from dedupsite.dedup.outcomes import (
    NO_DETAIL,
    SHOWN_REJECTIONS,
    Drop,
    Outcome,
    Sighting,
    file_label,
)
from dedupsite.readers import Detail
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.fingerprints import fingerprint


@dataclass
class Entry:
    place: int
    upload: Upload
    line: int
    text: str
    rules: Rules
    part: str = ""
    detail: Detail = NO_DETAIL
    first: "Entry | None" = None
    rejection: str | None = None
    duplicates: int = 0
    forgotten: bool = False
    # Of its URL, if the clean list has another spelling of that than the first.
    best_spelling: "Entry | None" = None
    is_listed_route: bool = False  # Its fragment gave another page, and its URL is kept.
    # These five are set on a URL's first record, and on its best spelling.
    dropped: bool = False
    dropped_by: int | None = None  # A decision's id, unless the analysis dropped it.
    stand_in: "Entry | None" = None  # The kept URL that stands for a dropped one, as it is listed.
    stand_in_url: int | None = None  # The place of that URL's first record.
    evidence: str = ""  # The analysis's reason, or the trap that a decision excluded.
    kind: str = ""  # That of its URL's page, if it is known.
    text_number: int | None = None  # If it has a document.
    document_dropped: bool = False
    document_dropped_by: int | None = None
    document_stand_in: "Entry | None" = None
    excluded: str = ""  # Why a scope leaves it out.

    @property
    def label(self) -> str:
        """What to call it: its URL, or failing that its id, or where it stood."""
        return (
            self.text
            if self.text or self.rejection
            else " ".join(str(self.sighting.identifier).split())
        )

    @property
    def sighting(self) -> Sighting:
        file = file_label(self.upload.name, self.part)
        return Sighting(file, self.line, self.text, self.upload.base, self.detail)

    @cached_property
    def outcome(self) -> Outcome:
        """As its import left it."""
        first = self.first.sighting if self.first else None
        return Outcome(self.sighting, self.rules, first, self.rejection)

    @cached_property
    def decided(self) -> Outcome:
        """As the analysis, decisions, forgetting and a scope have left it since."""
        outcome, remarks = self.outcome, ("forgotten",) * self.forgotten
        if best := self.best_spelling:
            outcome = outcome._replace(first=None if best.place == self.place else best.sighting)
        if self.is_listed_route:
            outcome = outcome._replace(first=None)
        if self.excluded:
            outcome = outcome._replace(drop=Drop(None, self.excluded))
        elif self.dropped and not outcome.first:
            stand_in = self.stand_in.sighting if self.stand_in else None
            outcome = outcome._replace(drop=Drop(stand_in, self.why_dropped))
        elif self.document_stand_in and self.document_dropped_by:
            by_whom, label = f"decision {self.document_dropped_by}", self.document_stand_in.label
            remarks = (f"{by_whom} dropped its document in favour of {label}", *remarks)
        elif self.document_stand_in:
            where = self.document_stand_in.sighting
            remarks = (
                f"its document gave way to that of {where.file}, line {where.line}",
                *remarks,
            )
        return outcome._replace(remarks=remarks) if remarks else outcome

    @property
    def why_dropped(self) -> str:
        return decision_reason(self.dropped_by, self.evidence) if self.dropped_by else self.evidence

    @property
    def listed(self) -> "Entry":
        """The record that the clean list has for this one's URL, or would have."""
        return self.best_spelling or self.first or self

    @property
    def status(self) -> str:
        return self.decided.status

    def get_absolute_url(self) -> str:
        return record_address(self.upload.collection_id, self.place)


def record_address(collection_id: int, place: int) -> str:
    return reverse("admin:catalog_collection_record", args=[collection_id, place])


def entries_at(collection: Collection, places: Sequence[int]) -> list[Entry]:
    """Return the entries at these places in that order, with a fixed number of queries."""
    keyspace = collection.keyspace_id
    forgotten = dict(bulk.rows_at(Forgotten, collection.pk, places, "first_place"))
    firsts = dict(bulk.rows_at(Duplicate, keyspace, places, "first_place"))
    firsts |= {place: first for place, first in forgotten.items() if first != place}
    url_of = {place: firsts.get(place, place) for place in places if place not in forgotten}
    stand_ins = URLS.stand_ins(keyspace, set(url_of.values()))
    document_stand_ins = DOCUMENTS.stand_ins(keyspace, places)
    urls = {*url_of.values(), *(place for place, _ in stand_ins.values())}
    spellings = best_spellings(keyspace, urls) if collection.rules.steps else {}
    wanted = {*places, *firsts.values(), *urls, *spellings.values()}
    wanted.update(place for place, _ in document_stand_ins.values())
    rows = bulk.rows_at(Record, collection.pk, wanted, "upload_id", "line", "text")
    uploads = Upload.objects.in_bulk({row[1] for row in rows})
    rules = collection.rules
    entries = {
        place: Entry(place, uploads[upload], line, text, rules, forgotten=place in forgotten)
        for place, upload, line, text in rows
        if upload in uploads
    }

    def joined(model: type[Model], owner: int, *columns: str) -> Iterable[tuple[Any, ...]]:
        found = bulk.rows_at(model, owner, entries, *columns)
        return ((entries[place], *values) for place, *values in found)

    for entry, count in joined(Repeat, keyspace, "duplicates"):
        entry.duplicates = count
    for entry, reason in joined(Rejection, collection.pk, "reason"):
        entry.rejection = reason
    details = joined(RecordDetail, collection.pk, "columns", "method", "body", "content_type")
    for entry, columns, *request in details:
        entry.detail = Detail(json.loads(columns), *request)
    for place, number in text_numbers(collection.pk, entries).items():
        entries[place].text_number = number
    for place, first_place in firsts.items():
        if place in entries:
            entries[place].first = entries.get(first_place)
    verdicts = bulk.rows_at(UrlVerdict, keyspace, {*url_of.values()}, "reason", "kind")
    kinds = {url: kind for url, _, kind in verdicts}
    dropped_by = {url: by for url, (_, by) in stand_ins.items()}
    evidence = {url: why for url, why, _ in verdicts if dropped_by.get(url) == BY_ANALYSIS}
    evidence |= _decided_reasons(collection, dropped_by)
    for place, url in url_of.items():
        if entry := entries.get(place):
            entry.best_spelling = entries.get(spellings.get(url, 0))
            entry.kind = kinds.get(url, "")
            if url in stand_ins and place in (url, spellings.get(url)):
                stand_in, decision = stand_ins[url]
                entry.dropped, entry.dropped_by = True, decision or None
                entry.stand_in = entries.get(spellings.get(stand_in, stand_in))
                entry.stand_in_url = stand_in or None
                entry.evidence = evidence.get(url, "")
    fetched_again = [place for place, first in firsts.items() if first in kinds]
    for place, url in bulk.rows_at(Route, keyspace, fetched_again, "first_place"):
        if place in entries:
            entries[place].is_listed_route = url not in stand_ins
    for place, (stand_in, decision) in document_stand_ins.items():
        if entry := entries.get(place):
            entry.document_dropped, entry.document_dropped_by = True, decision or None
            entry.document_stand_in = entries.get(stand_in)
    _add_parts(entries, uploads)
    return [entries[place] for place in places if place in entries]


def _decided_reasons(collection: Collection, dropped_by: dict[int, int]) -> dict[int, str]:
    decided = [url for url, by in dropped_by.items() if by != BY_ANALYSIS]
    pairs = bulk.rows_at(Pair, collection.pk, decided, "decision", "reason")
    return {url: reason for url, by, reason in pairs if dropped_by[url] == by and reason}


def _add_parts(entries: dict[int, Entry], uploads: Iterable[int]) -> None:
    spans = Span.objects.filter(
        upload__in=uploads,
        last_place__gte=min(entries, default=0),
        first_place__lte=max(entries, default=0),
    )
    places = sorted(entries)
    for first, last, part in spans.exclude(part="").values_list(
        "first_place", "last_place", "part"
    ):
        for place in places[bisect_left(places, first) : bisect_right(places, last)]:
            entries[place].part = part


def find_url(collection: Collection, text: str) -> int | None:
    """Return the place where any spelling of the URL was first seen. Raises InvalidURL."""
    digest = fingerprint(collection.rules.canonical(absolute_url(text)))
    return sql.places_of(collection.keyspace_id, [digest]).get(digest)


def first_rejections(upload: Upload) -> list[Entry]:
    rows = upload.narrowed(Rejection.objects.filter(collection=upload.collection))
    return entries_at(upload.collection, page_of(rows, {}).ids[:SHOWN_REJECTIONS])


def addresses_at(collection_id: int, places: Several[int]) -> dict[int, str]:
    """Return the absolute URL of each of these valid records that has one."""
    rows = bulk.rows_at(Record, collection_id, places, "upload_id", "text")
    uploads = Upload.objects.only("options").in_bulk({upload for _, upload, _ in rows})
    bases = {pk: upload.base for pk, upload in uploads.items()}
    return {place: absolute_url(text, bases.get(upload)) for place, upload, text in rows if text}
