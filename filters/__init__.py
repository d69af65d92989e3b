"""Is it the same? Canonical URLs, request fingerprints and seen-filters, with no need of Django.

The names below are the public interface; the modules behind them may change.
"""

from typing import TYPE_CHECKING

from filters.lazy import names_from

if TYPE_CHECKING:
    from filters.requests import request_fingerprint
    from filters.rules.files import load_rules
    from filters.rules.scopes import InvalidRule
    from filters.seen.errors import CapacityWarning, FilterError
    from filters.seen.opening import open_filter
    from filters.seen.unique import unique
    from filters.urls.canonical import InvalidURL, canonical_url

__all__ = [
    "CapacityWarning",
    "FilterError",
    "InvalidRule",
    "InvalidURL",
    "canonical_url",
    "load_rules",
    "open_filter",
    "request_fingerprint",
    "unique",
]

if not TYPE_CHECKING:
    __getattr__ = names_from(
        __name__,
        {
            "request_fingerprint": "requests",
            "load_rules": "rules.files",
            "InvalidRule": "rules.scopes",
            "CapacityWarning": "seen.errors",
            "FilterError": "seen.errors",
            "open_filter": "seen.opening",
            "unique": "seen.unique",
            "InvalidURL": "urls.canonical",
            "canonical_url": "urls.canonical",
        },
    )
