"""Is it the same? Canonical URLs, with no need of Django.

The names below are the public interface; the modules behind them may change.
"""

from filters.canonical import InvalidURL, canonical_url

__all__ = ["InvalidURL", "canonical_url"]
