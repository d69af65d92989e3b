"""Thins a list to a few members from each cluster, for `--keep`."""

import json
from collections.abc import Iterable
from typing import Any

from dedupsite.dedup.outcomes import Sighting
from dedupsite.readers.storable import original_name
from similarity.texts.nearness import Nearness
from similarity.urls.cluster import Found


def describe_clusters(kind: str, clusters: int, urls: int) -> str:
    return f"{urls:,} URLs in {clusters:,} {kind} cluster{'s' * (clusters != 1)}"


def describe_text_clusters(clusters: int, members: int) -> str:
    return f"{members:,} documents in {clusters:,} cluster{'s' * (clusters != 1)}"


def record_line(sighting: Sighting) -> str:
    """Write a record as JSON, with its columns and its document."""
    detail = sighting.detail
    row = {"url": sighting.url} if sighting.url else {}
    for name, value in detail.columns.items():
        row[original_name(name, row)] = value
    if document := detail.document:
        row |= document.columns or {"text": document.text}
    return json.dumps(row, ensure_ascii=False) + "\n"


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


class TextThinning:
    """Says which documents go. Each cluster is a representative, and its members in order."""

    def __init__(self, clusters: Iterable[tuple[int, dict[int, Nearness]]], keep: int) -> None:
        self.dropped: dict[int, tuple[int, Nearness]] = {}
        for representative, members in clusters:
            for going in [member for member in members if member != representative][keep - 1 :]:
                self.dropped[going] = (representative, members[going])

    def report_line(self, row: dict[str, Any], position: int, representative: Sighting) -> str:
        similarity, distance = self.dropped[position][1]
        reason = f"similar (text): similarity {similarity:.2f}, distance {distance}"
        row |= {"status": "dropped", "first": representative.where, "reason": reason}
        return json.dumps(row, ensure_ascii=False) + "\n"
