"""Is it alike? Clusters of similar URLs and texts, and SimHash, with no need of Django.

The names below are the public interface; the modules behind them may change. NumPy and numba are
loaded only by the first use of a name that needs them.
"""

from typing import TYPE_CHECKING

from filters.lazy import names_from

if TYPE_CHECKING:
    from similarity.lsh.hamming_index import HammingIndex
    from similarity.lsh.simhash import hamming, simhash
    from similarity.texts.cluster import cluster_texts
    from similarity.urls.cluster import cluster_urls

__all__ = ["HammingIndex", "cluster_texts", "cluster_urls", "hamming", "simhash"]

if not TYPE_CHECKING:
    __getattr__ = names_from(
        __name__,
        {
            "HammingIndex": "lsh.hamming_index",
            "cluster_texts": "texts.cluster",
            "cluster_urls": "urls.cluster",
            "hamming": "lsh.simhash",
            "simhash": "lsh.simhash",
        },
    )
