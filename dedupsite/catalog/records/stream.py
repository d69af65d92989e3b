"""Streams stored results in the collection's order, in bounded memory."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from django.db.models import Max
from django.db.models.functions import Length
from django.utils.translation import gettext_noop

from dedupsite.catalog import sql
from dedupsite.catalog.decisions import listed_among
from dedupsite.catalog.models import (
    BestSpelling,
    Collection,
    Document,
    Forgotten,
    Record,
    RecordDetail,
    Rejection,
    Route,
    Span,
    Upload,
    Url,
)
from dedupsite.catalog.records.documents import documents_at, light_batches
from dedupsite.catalog.records.entries import Entry, entries_at
from dedupsite.catalog.records.responses import responses_at
from dedupsite.db import bulk
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.jobs.models import UNFINISHED
from dedupsite.printable import printable_urls
from dedupsite.readers import Batch, Detail
from dedupsite.writers import ExportFailed as ExportFailed
from filters.batches import sliced

CHANGED = gettext_noop("the collection changed during the export; ask for it again")
_WINDOW = 2000
_MOST_DETAIL_BYTES = 32 * 1024 * 1024


def kept_urls(
    collection: Collection,
    upload: Upload | None = None,
    progress: Callable[[int], None] | None = None,
    with_dropped: bool = False,
    last_place: int | None = None,
) -> Iterator[str]:
    """Yield pieces of the clean list, or of its part in the upload, ready to print.

    `with_dropped` gives every distinct URL as it was first written.
    """
    keyspace = collection.keyspace_id
    listed = (model.objects.filter(keyspace=keyspace) for model in (BestSpelling, Route))
    lists_duplicates = not with_dropped and any(rows.exists() for rows in listed)
    for places in place_windows(collection, upload, progress):
        if lists_duplicates:
            rows = sorted(
                bulk.rows_at(Record, collection.pk, listed_among(keyspace, places), "text")
            )
        else:
            rows = sql.url_texts(collection.pk, keyspace, places, with_dropped)
        last = places[-1] if last_place is None else last_place
        if texts := [text for place, text in rows if text and place <= last]:
            yield printable_urls("\n".join(texts) + "\n")


def url_places(collection: Collection) -> Iterator[list[int]]:
    """Yield the places of all URLs, dropped or not, some at a time."""
    urls = Url.objects.filter(keyspace=collection.keyspace_id).order_by("place")
    for window in place_windows(collection, None, None):
        yield list(
            urls.filter(place__range=(window[0], window[-1])).values_list("place", flat=True)
        )


def all_entries(
    collection: Collection,
    upload: Upload | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Entry]:
    for window in place_windows(collection, upload, progress):
        for places in _light_parts(collection, window):
            yield from entries_at(collection, places)


def entries_after(
    collection: Collection, upload: Upload | None, place: int
) -> Iterator[list[Entry]]:
    """Yield the entries past a place, some at a time. The caller must watch for a re-key."""
    for window in _windows_after(collection, upload, place):
        for places in _light_parts(collection, window):
            yield entries_at(collection, places)


def whole_entries(
    collection: Collection,
    upload: Upload | None = None,
    progress: Callable[[int], None] | None = None,
    kept: Callable[[int, Sequence[int]], set[int]] | None = None,
) -> Iterator[Entry]:
    """Yield entries with their documents: all, or those that `kept` picks in the keyspace."""
    for window in place_windows(collection, upload, progress):
        for part in _light_parts(collection, window):
            places = kept(collection.keyspace_id, part) if kept else part
            yield from whole_entries_at(collection, sorted(places))


def whole_entries_at(collection: Collection, places: Sequence[int]) -> Iterator[Entry]:
    """Yield those entries with their documents, in that order."""
    for lot in _light_batches_of(collection, places):
        documents = documents_at(collection.pk, lot)
        for entry in entries_at(collection, lot):
            if document := documents.get(entry.place):
                entry.detail = entry.detail._replace(document=document)
            yield entry


def stored_batches(
    collection: Collection,
    upload: Upload | None,
    texts: bool,
    responses: bool,
    progress: Callable[[int], None] | None = None,
    last_place: int | None = None,
) -> Iterator[tuple[str, Batch]]:
    """Yield the records as their files gave them, with each file's name, for an in-memory run.

    A whole collection comes without its forgotten records.
    """
    for window in place_windows(collection, upload, progress):
        forgotten = set() if upload else {*bulk.rows_at(Forgotten, collection.pk, window)}
        places = [place for place in window if (place,) not in forgotten] if forgotten else window
        if last_place is not None:
            places = places[: bisect_right(places, last_place)]
        yield from batches_at(collection, places, texts, responses)


def batches_at(
    collection: Collection, places: Sequence[int], texts: bool, responses: bool
) -> Iterator[tuple[str, Batch]]:
    """As `stored_batches`, for the records at these places, which are in order."""
    spans = Span.objects.filter(upload__collection=collection).select_related("upload")
    for some in sliced(places, _WINDOW):
        around = spans.filter(last_place__gte=some[0], first_place__lte=some[-1])
        for span in around.order_by("last_place"):
            own = some[bisect_left(some, span.first_place) : bisect_right(some, span.last_place)]
            for light in _light_batches_of(collection, own):
                batch = _batch_at(collection.pk, light, texts, responses)
                batch.part, batch.base = span.part, span.upload.base
                yield span.upload.name, batch


def _light_batches_of(collection: Collection, places: Sequence[int]) -> Iterable[Sequence[int]]:
    """Split records that are heavy with documents, bodies or columns."""
    sizes = Counter(dict(bulk.rows_at(Document, collection.pk, places, "characters")))
    heavy = "LENGTH(body) + LENGTH(columns)"
    sizes.update(dict(bulk.rows_at(RecordDetail, collection.pk, places, heavy)))
    if not sizes:
        return [places] if places else []
    return light_batches([(place, sizes[place]) for place in places])


def _batch_at(collection_id: int, places: Sequence[int], texts: bool, responses: bool) -> Batch:
    rows = sorted(bulk.rows_at(Record, collection_id, places, "line", "text"))
    batch = Batch([row[1] for row in rows], [row[2] for row in rows])
    batch.places = [row[0] for row in rows]
    indexes = {row[0]: index for index, row in enumerate(rows)}
    for place, reason in bulk.rows_at(Rejection, collection_id, indexes, "reason"):
        batch.rejections[indexes[place]] = reason
    columns = ("columns", "method", "body", "content_type")
    for place, own, *request in bulk.rows_at(RecordDetail, collection_id, indexes, *columns):
        batch.details[indexes[place]] = Detail(json.loads(own), *request)
    # A record without a URL is known by its text.
    wanted = [place for place, _, url in rows if texts or not url]
    documents = documents_at(collection_id, wanted)
    answers = responses_at(collection_id, indexes) if responses else {}
    for place in documents.keys() | answers.keys():
        batch.details[indexes[place]] = batch.details.get(indexes[place], NO_DETAIL)._replace(
            document=documents.get(place), response=answers.get(place)
        )
    return batch


def column_names(collection: Collection, upload: Upload | None) -> Iterator[str]:
    """Yield the names of the records' other columns, some of them more than once."""
    for window in _windows_after(collection, upload, 0):
        for places in _light_parts(collection, window):
            rows = bulk.rows_at(RecordDetail, collection.pk, places, "columns")
            yield from {name: None for _, row in sorted(rows) for name in json.loads(row)}


def _light_parts(collection: Collection, window: range) -> Iterator[range]:
    """Split a window whose records are heavy with bodies or columns."""
    details = RecordDetail.objects.filter(
        collection=collection, place__range=(window[0], window[-1])
    )
    largest = details.aggregate(size=Max(Length("body") + Length("columns")))["size"] or 1
    return sliced(window, max(1, _MOST_DETAIL_BYTES // largest))


def _windows_after(collection: Collection, upload: Upload | None, place: int) -> Iterator[range]:
    # An import that has begun since the list was asked for is left out whole.
    settled = collection.uploads.exclude(job__state__in=UNFINISHED)
    spans = upload.spans.all() if upload else Span.objects.filter(upload__in=settled)
    runs: list[list[int]] = []
    for first, last in spans.order_by("last_place").values_list("first_place", "last_place"):
        if runs and runs[-1][1] + 1 == first:
            runs[-1][1] = last
        else:
            runs.append([first, last])
    for first, last in runs:
        yield from sliced(range(max(first, place + 1), last + 1), _WINDOW)


def place_windows(
    collection: Collection, upload: Upload | None, progress: Callable[[int], None] | None = None
) -> Iterator[range]:
    done = 0
    for window in _windows_after(collection, upload, 0):
        yield window
        done += len(window)
        if progress:
            progress(done)
    if not Collection.objects.live().filter(keyspace=collection.keyspace_id).exists():
        raise ExportFailed(
            gettext_noop("the collection was deleted or changed its rules during the export")
        )
