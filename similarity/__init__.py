"""Is it alike? Clusters of similar URLs and texts, text filters and SimHash, without Django.

The names below are the public interface; the modules behind them may change. NumPy and numba are
loaded only by the first use of a name that needs them.
"""

from typing import TYPE_CHECKING

from filters.lazy import names_from

if TYPE_CHECKING:
    from similarity.lsh.hamming_index import HammingIndex
    from similarity.lsh.simhash import hamming, simhash
    from similarity.text_filter.filter import TextFilter
    from similarity.text_filter.index import TextMatch
    from similarity.text_filter.opening import open_text_filter
    from similarity.texts.cluster import cluster_texts
    from similarity.urls.cluster import cluster_urls

__all__ = [
    "HammingIndex",
    "TextFilter",
    "TextMatch",
    "cluster_texts",
    "cluster_urls",
    "hamming",
    "open_text_filter",
    "simhash",
]

if not TYPE_CHECKING:
    __getattr__ = names_from(
        __name__,
        {
            "HammingIndex": "lsh.hamming_index",
            "TextFilter": "text_filter.filter",
            "TextMatch": "text_filter.index",
            "cluster_texts": "texts.cluster",
            "cluster_urls": "urls.cluster",
            "hamming": "lsh.simhash",
            "open_text_filter": "text_filter.opening",
            "simhash": "lsh.simhash",
        },
    )
