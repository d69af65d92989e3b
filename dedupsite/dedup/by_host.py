"""Clusters a long list on several cores, each taking some of its hosts."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from dedupsite.dedup.forks import cores, forked
from filters.rules import Rules
from filters.urls.canonical import host_of
from similarity.urls.cluster import Found, find_clusters, largest_first
from similarity.urls.shapes import ShapeOptions

_URLS_A_CORE = 20_000
_MOST_CORES = 4


def find_templates(canonicals: Sequence[str], options: ShapeOptions, rules: Rules) -> list[Found]:
    """Return what `find_clusters` would. No template depends on another host's URLs."""
    count = min(cores(), _MOST_CORES, len(canonicals) // _URLS_A_CORE)
    if count < 2:
        return find_clusters(canonicals, "template", options, rules)
    hosts = [url and host_of(url) for url in canonicals]
    sizes, share_of = [0] * count, {}
    for host, size in Counter(hosts).most_common():
        share_of[host] = smallest = sizes.index(min(sizes))
        sizes[smallest] += size
    shares = list(map(share_of.__getitem__, hosts))

    def found_in(share: int) -> list[list[Found]]:
        own = [url if n == share else "" for url, n in zip(canonicals, shares, strict=True)]
        return [find_clusters(own, "template", options, rules)]

    with ExitStack() as children:
        others = [children.enter_context(forked(partial(found_in, n))) for n in range(1, count)]
        results = [found_in(0), *others]
        return largest_first(found for result in results for some in result for found in some)
