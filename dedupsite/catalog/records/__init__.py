"""Stored records: writing, reading and forgetting them."""

from dedupsite.catalog.records.documents import (
    decompressed,
    light_batches,
    text_numbers,
    text_of,
    texts_of,
    without_text,
)
from dedupsite.catalog.records.entries import (
    Entry,
    addresses_at,
    entries_at,
    find_url,
    first_rejections,
)
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.records.stream import (
    ExportFailed,
    all_entries,
    kept_urls,
    url_places,
    whole_entries,
)
from dedupsite.catalog.sql import (
    documents_with,
    later_texts,
    pairs_of,
    places_of,
    texts_by_host,
    texts_with,
)

__all__ = [
    "Entry",
    "ExportFailed",
    "addresses_at",
    "all_entries",
    "decompressed",
    "documents_with",
    "entries_at",
    "find_url",
    "first_rejections",
    "forget_url",
    "kept_urls",
    "later_texts",
    "light_batches",
    "pairs_of",
    "places_of",
    "text_numbers",
    "text_of",
    "texts_by_host",
    "texts_of",
    "texts_with",
    "url_places",
    "whole_entries",
    "without_text",
]
