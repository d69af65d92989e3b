"""Rebuilds the responses of uploads that were imported without them, or with older outlines."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Collection, Record, RecordDetail, Upload
from dedupsite.catalog.records.responses import (
    PackedResponse,
    complete_responses,
    packed,
    store_responses,
)
from dedupsite.catalog.records.stream import whole_entries
from dedupsite.db import bulk
from dedupsite.dedup.keys import is_request
from dedupsite.jobs.lease import Lease
from dedupsite.readers import InputError, ReadOptions, read_batches
from dedupsite.readers.fields.responses import response_in
from filters.batches import batched
from filters.responses import Response

_RECORDS_A_STEP = 200

Found = tuple[int, tuple[int, str], Response | None]  # A place, its line and text, its response.
Writer = Callable[[int, Mapping[int, PackedResponse]], None]


def fill_responses(lease: Lease, collection: Collection) -> None:
    """Read each file again, and where that fails use the stored columns. It is safe to repeat.

    An older outline stays if no column has its page.
    """
    waiting = collection.uploads.filter(lacks_responses=True, withdrawing=False)
    uploads = [upload for upload in waiting.order_by("pk") if not upload.in_progress]
    for upload in uploads:
        details = upload.narrowed(RecordDetail.objects.filter(collection=collection))
        has_details = any(some.exists() for some in details)
        if has_details and not _store(lease, upload, _read(upload), store_responses):
            _store(lease, upload, _from_columns(upload), complete_responses)
        with lease.step():
            waiting.filter(pk=upload.pk).update(lacks_responses=False)


def _store(lease: Lease, upload: Upload, found: Iterator[Found], write: Writer) -> bool:
    """Returns False if the file is lost, or reads differently than it did."""
    with suppress(InputError, FileNotFoundError):
        for some in batched(found, _RECORDS_A_STEP):
            with lease.step():
                owner = lock_collection(upload.collection_id).collection.pk
                rows = bulk.rows_at(Record, owner, [place for place, _, _ in some], "line", "text")
                if {p: (line, text) for p, line, text in rows} != {p: at for p, at, _ in some}:
                    return False
                write(owner, {place: packed(own) for place, _, own in some if own})
        return True
    return False


def _read(upload: Upload) -> Iterator[Found]:
    if not upload.file:
        raise FileNotFoundError
    spans = upload.spans.order_by("last_place").values_list("first_place", "last_place")
    places = chain.from_iterable(range(first, last + 1) for first, last in spans)
    with upload.file.open("rb") as file:
        options = ReadOptions(**upload.options)
        for batch in read_batches(file, options, name=upload.name, texts=False, responses=True):
            for index, place in zip(range(len(batch)), places, strict=False):
                detail = batch.details.get(index)
                response = detail.response if detail and index not in batch.rejections else None
                if response and detail and is_request(detail):
                    # An older reader stored it as a GET, which this answer says nothing about.
                    stored = bulk.rows_at(RecordDetail, upload.collection_id, [place], "method")
                    response = response if (place, detail.method) in stored else Response()
                yield place, (batch.lines[index], batch.texts[index]), response


def _from_columns(upload: Upload) -> Iterator[Found]:
    for entry in whole_entries(upload.collection, upload):
        if entry.text and not entry.rejection:
            columns, document = entry.detail.columns, entry.detail.document
            # A text that was taken out of a page lacks its links and images, and so is no evidence.
            html, text = (
                (document.html, document.text * bool(document.text_column))
                if document
                else ("", "")
            )
            yield entry.place, (entry.line, entry.text), response_in(columns, html, text)
