"""Stored records together with what became of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.urls import reverse

from dedupsite.catalog import sql
from dedupsite.catalog.models import Collection, Duplicate, Record, Rejection, Repeat, Upload
from dedupsite.readers.outcomes import Outcome, Sighting
from filters import canonical_url
from filters.fingerprints import fingerprint


@dataclass
class Entry:
    place: int
    upload: Upload
    line: int
    text: str
    first: "Entry | None" = None
    rejection: str | None = None
    duplicates: int = 0

    @property
    def sighting(self) -> Sighting:
        return Sighting(self.upload.name, self.line, self.text)

    @cached_property
    def outcome(self) -> Outcome:
        if self.rejection:
            return Outcome(self.sighting, rejection=self.rejection)
        first = self.first.sighting if self.first else None
        return Outcome(self.sighting, canonical_url(self.text), first)

    def get_absolute_url(self) -> str:
        return record_address(self.upload.collection_id, self.place)


def record_address(collection_id: int, place: int) -> str:
    return reverse("admin:catalog_collection_record", args=[collection_id, place])


def entries_at(collection: Collection, places: Sequence[int]) -> list[Entry]:
    """Return the entries at these places in that order, with a fixed number of queries."""
    derived = {"keyspace": collection.keyspace_id, "place__in": places}
    firsts = dict(Duplicate.objects.filter(**derived).values_list("place", "first_place"))
    repeats = dict(Repeat.objects.filter(**derived).values_list("place", "duplicates"))
    rejected = Rejection.objects.filter(collection=collection, place__in=places)
    rejections = dict(rejected.values_list("place", "reason"))
    records = Record.objects.filter(collection=collection, place__in={*places, *firsts.values()})
    rows = list(records.values_list("place", "upload", "line", "text"))
    uploads = Upload.objects.in_bulk({row[1] for row in rows})
    entries = {
        place: Entry(
            place, uploads[upload], line, text, None, rejections.get(place), repeats.get(place, 0)
        )
        for place, upload, line, text in rows
    }
    for place, first_place in firsts.items():
        if place in entries:
            entries[place].first = entries.get(first_place)
    return [entries[place] for place in places if place in entries]


def find_url(collection: Collection, url: str) -> int | None:
    """Return the place where any spelling of the URL was first seen. Raises InvalidURL."""
    digest = fingerprint(canonical_url(url))
    return sql.places_of(collection.keyspace_id, [digest]).get(digest)
