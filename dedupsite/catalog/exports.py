"""Streams stored results in the collection's order, in bounded memory."""

from collections.abc import Iterator

from dedupsite.catalog import sql
from dedupsite.catalog.entries import Entry, entries_at
from dedupsite.catalog.models import Collection, CollectionLock, Upload

_WINDOW = 2000


class ExportInterrupted(Exception):
    """The rows went away during the export, so what was written is incomplete."""


def kept_urls(collection: Collection, upload: Upload | None = None) -> Iterator[str]:
    """Yield pieces of a text with one URL a line: the collection's, or the upload's new ones."""
    for places in _windows(collection, upload):
        if texts := sql.url_texts(collection.pk, collection.keyspace_id, places):
            yield "\n".join(texts) + "\n"


def all_entries(collection: Collection, upload: Upload | None = None) -> Iterator[Entry]:
    for places in _windows(collection, upload):
        yield from entries_at(collection, places)


def _windows(collection: Collection, upload: Upload | None) -> Iterator[range]:
    if upload:
        spans = list(upload.spans.order_by("last_place").values_list("first_place", "last_place"))
    else:
        spans = [(1, CollectionLock.objects.get(collection=collection).last_place)]
    for first, last in spans:
        for start in range(first, last + 1, _WINDOW):
            yield range(start, min(start + _WINDOW, last + 1))
    if not Collection.objects.live().filter(keyspace=collection.keyspace_id).exists():
        raise ExportInterrupted("the collection was deleted during the export")
