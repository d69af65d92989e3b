"""Is it the same? Canonical URLs and request fingerprints, with no need of Django.

The names below are the public interface; the modules behind them may change.
"""

from filters.canonical import InvalidURL, canonical_url
from filters.requests import request_fingerprint

__all__ = ["InvalidURL", "canonical_url", "request_fingerprint"]
