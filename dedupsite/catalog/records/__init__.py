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
from dedupsite.catalog.records.responses import (
    MOST_URLS,
    has_responses,
    outlines_at,
    plain_urls_among,
    visits_at,
)
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.stream import (
    ExportFailed,
    all_entries,
    kept_urls,
    stored_batches,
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
