"""Is it alike? Clusters of similar URLs, with no need of Django.

The names below are the public interface; the modules behind them may change.
"""

from similarity.urls import cluster_urls

__all__ = ["cluster_urls"]
