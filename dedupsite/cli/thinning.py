"""Thins a list to a few URLs from each cluster, for `similar --keep`."""

import json
from collections.abc import Iterable
from typing import Any

from dedupsite.readers.outcomes import Sighting
from similarity.urls import Found


def describe_clusters(kind: str, clusters: int, urls: int) -> str:
    return f"{urls:,} URLs in {clusters:,} {kind} cluster{'s' * (clusters != 1)}"


class Thinning:
    """Says which positions go, and which trade places so that a representative comes first."""

    def __init__(self, kind: str, clusters: Iterable[Found], keep: int) -> None:
        self._kind = kind
        self.dropped: dict[int, Found] = {}
        self.moved: dict[int, int] = {}
        for cluster in clusters:
            keepers = cluster.keepers(keep)
            self.dropped.update(dict.fromkeys(set(cluster.members).difference(keepers), cluster))
            if keepers[0] != min(keepers):
                self.moved.update(zip(sorted(keepers), keepers, strict=True))

    def kept(self, positions: Iterable[int]) -> list[int]:
        return [self.moved.get(p, p) for p in positions if p not in self.dropped]

    def report_line(self, row: dict[str, Any], position: int, representative: Sighting) -> str:
        reason = f"similar ({self._kind}): {self.dropped[position].pattern}"
        row |= {"status": "dropped", "first": representative.where, "reason": reason}
        return json.dumps(row, ensure_ascii=False) + "\n"
