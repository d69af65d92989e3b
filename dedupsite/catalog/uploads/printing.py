"""What a run of `dedup --collection` prints: its URLs that are new, or that no run has printed."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator

from django.core.files import File
from django.db.models import Q

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import (
    Collection,
    Duplicate,
    Printed,
    Record,
    Span,
    UnprintedUpload,
    Upload,
)
from dedupsite.catalog.records import Entry, kept_urls
from dedupsite.catalog.records.stream import place_windows
from dedupsite.catalog.sql import url_texts
from dedupsite.catalog.uploads.accept import add_upload
from dedupsite.db import bulk
from dedupsite.db.transactions import short_transaction
from dedupsite.printable import printable_urls
from dedupsite.readers import ReadOptions
from filters.batches import sliced

_PLACES_A_STEP = 5000


class Printing:
    """Until `finish`, nothing counts as printed. So a run that fails or is killed loses no URL."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._uploads = collection, list[int]()
        self._incomplete: set[int] = set()  # Those of its uploads of which a scope left some out.
        self._overdue: set[int] = set()  # The first places of earlier uploads' unprinted URLs.
        self._printed = array("q")  # First places, where the upload's own mark cannot tell.

    def add_upload(self, file: File, name: str, options: ReadOptions) -> Upload:
        upload = add_upload(
            self._collection, file, name, options=options, wake_worker=False, unprinted=True
        )
        self._uploads.append(upload.pk)
        return upload

    def overdue(self, upload: Upload) -> dict[int, int]:
        """Return the duplicates that this run takes as new, as places with their first places.

        Each is the run's first sighting of a URL that an earlier upload stored and nobody printed.
        """
        collection, found = upload.collection, dict[int, int]()
        earlier = collection.uploads.exclude(pk__in=self._uploads)
        owing = earlier.filter(Q(unprinted__isnull=False) | Q(pk__in=earlier.partial()))
        spans = Span.objects.filter(upload__in=owing).order_by("last_place")
        # A place is in a span if an odd number of these are at or below it.
        bounds = [n for span in spans for n in (span.first_place, span.last_place + 1)]
        for window in place_windows(collection, upload) if bounds else ():
            rows = bulk.rows_at(Duplicate, collection.keyspace_id, window, "first_place")
            owed = sorted(row for row in rows if bisect_right(bounds, row[1]) % 2)
            printed = set(bulk.rows_at(Printed, collection.pk, {first for _, first in owed}))
            for place, first in owed:
                if (first,) not in printed and first not in self._overdue:
                    self._overdue.add(first)
                    found[place] = first
        return found

    def urls(self, upload: Upload, overdue: dict[int, int]) -> Iterator[str]:
        """Yield pieces of the upload's whole list, ready to print."""
        collection = upload.collection
        if not overdue:
            yield from kept_urls(collection, upload, with_dropped=True)
            return
        for window in place_windows(collection, upload):
            rows = [
                *url_texts(collection.pk, collection.keyspace_id, window, True),
                *bulk.rows_at(Record, collection.pk, [n for n in window if n in overdue], "text"),
            ]
            if texts := [text for _, text in sorted(rows) if text]:
                yield printable_urls("\n".join(texts) + "\n")
        self._printed.extend(overdue.values())

    def note_scoped(self, entry: Entry, overdue: dict[int, int]) -> None:
        """Call it for each entry of a run that has a scope."""
        if entry.excluded:
            self._incomplete.add(entry.upload.pk)
        elif entry.place in overdue or not (entry.first or entry.rejection):
            self._printed.append(overdue.get(entry.place, entry.place))

    def finish(self) -> None:
        """Call it once every output is whole."""
        collection_id = self._collection.pk
        for places in sliced(self._printed.tolist(), _PLACES_A_STEP):
            with short_transaction():
                lock_collection(collection_id)
                stored = sorted(bulk.rows_at(Record, collection_id, places))
                bulk.insert(Printed, collection_id, "place", stored, bulk.or_skip(Printed))
        UnprintedUpload.objects.filter(upload__in={*self._uploads} - self._incomplete).delete()
