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
    fetched_documents,
    has_responses,
    plain_urls_among,
    visits_at,
)
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.sites import (
    StoredSite,
    hosts_with_news,
    parsed_batches_at,
    places_on_sites,
    sites_of_hosts,
)
from dedupsite.catalog.records.stream import (
    ExportFailed,
    all_entries,
    kept_urls,
    stored_batches,
)
from dedupsite.catalog.sql import (
    count_kept_except_bare_urls,
    count_probable_copies,
    count_verdicts,
    documents_with,
    hosts_at,
    pairs_of,
    places_of,
    texts_by_host,
    texts_with,
)
