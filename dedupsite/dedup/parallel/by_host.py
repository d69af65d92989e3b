"""Clusters a long list on several cores, each taking some of its hosts."""

from collections import defaultdict
from collections.abc import Sequence

from dedupsite.dedup.parallel.forks import spread, useful_processes
from filters.rules import Rules
from similarity.urls.cluster import Found, find_clusters, largest_first
from similarity.urls.shapes import ShapeOptions

_URLS_A_CORE = 20_000


def find_templates(canonicals: Sequence[str], options: ShapeOptions, rules: Rules) -> list[Found]:
    """Return what `find_clusters` would. No template depends on another host's URLs."""
    processes = min(useful_processes(), len(canonicals) // _URLS_A_CORE)
    if processes < 2:
        return find_clusters(canonicals, "template", options, rules)
    by_authority, by_host = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    for position, url in enumerate(canonicals):
        if url:
            by_authority[url.split("/", 3)[2]].append(position)
    for authority, positions in by_authority.items():
        by_host[authority.rpartition("@")[2]] += positions

    def clusters_at(positions: list[int]) -> list[Found]:
        positions.sort()
        urls = [canonicals[position] for position in positions]
        return [
            Found(pattern, positions[first], [positions[member] for member in members])
            for pattern, first, members in find_clusters(urls, "template", options, rules)
        ]

    hosts = [positions for positions in by_host.values() if len(positions) > 1]
    return largest_first(spread(clusters_at, hosts, len, processes))
