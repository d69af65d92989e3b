"""Results going out: which records, as what rows, in which format, and as a download."""

from dedupsite.catalog.exports.change_lists import (
    BY_PAGE,
    BY_SITE,
    BY_URL,
    changes_after,
    counts_by,
)
from dedupsite.catalog.exports.comparisons import (
    COMPARISON_FORMAT,
    MAX_BARE_URLS_BY_PAGE,
    compare_uploads,
    is_current,
    start_comparison,
)
from dedupsite.catalog.exports.downloads import is_partial, opened_file, start_export
from dedupsite.catalog.exports.map_corrections import WrongCorrection, correct_move, undo_correction
from dedupsite.catalog.exports.map_pages import (
    MAP_DOWNLOADS,
    MapCounts,
    MapEntry,
    map_counts,
    map_entries,
    map_file,
    pages_in,
    url_key,
    whole_counts,
)
from dedupsite.catalog.exports.maps import corrected_moves, map_is_current, start_map
from dedupsite.catalog.exports.readiness import (
    NotReady,
    job_ahead,
    partial_uploads,
    unchanged,
    unjudged_sites,
)
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.exports.writers import export_pieces
