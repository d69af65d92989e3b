"""Is it the same? Canonical URLs, request fingerprints and seen-filters, with no need of Django.

The names below are the public interface; the modules behind them may change.
"""

from filters.canonical import InvalidURL, canonical_url
from filters.requests import request_fingerprint
from filters.seen.errors import CapacityWarning, FilterError
from filters.seen.opening import open_filter
from filters.seen.unique import unique

__all__ = [
    "CapacityWarning",
    "FilterError",
    "InvalidURL",
    "canonical_url",
    "open_filter",
    "request_fingerprint",
    "unique",
]
