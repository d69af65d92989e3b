"""Is it alike? Clusters of similar URLs and texts, and SimHash, with no need of Django.

The names below are the public interface; the modules behind them may change. NumPy and numba are
loaded only by the first use of a name that needs them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from similarity.lsh.simhash import hamming, simhash
from similarity.urls.cluster import cluster_urls

if TYPE_CHECKING:
    from similarity.lsh.hamming_index import HammingIndex
    from similarity.texts.cluster import cluster_texts

__all__ = ["HammingIndex", "cluster_texts", "cluster_urls", "hamming", "simhash"]

_COMPILED = {"HammingIndex": "lsh.hamming_index", "cluster_texts": "texts.cluster"}


def __getattr__(name: str) -> Any:
    if name not in _COMPILED:
        raise AttributeError(f"module 'similarity' has no attribute {name!r}")
    return getattr(import_module(f"similarity.{_COMPILED[name]}"), name)
