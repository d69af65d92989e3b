"""Thins a list to a few members from each cluster, for `--keep`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import filterfalse
from math import inf
from typing import Any

from dedupsite.dedup.outcomes import Drop, Outcome, Sighting
from dedupsite.readers.storable import original_name
from filters.urls.spelling import mask_credentials
from similarity.keep import choose
from similarity.texts.nearness import Nearness
from similarity.urls.cluster import Found

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")  # The reader lets them pass in strings.
MEMBER_COLUMNS = {
    "cluster": int,
    "id": None,
    "url": str,
    "representative": None,
    "similarity": float,
    "distance": None,
}


def describe_clusters(kind: str, clusters: int, members: int) -> str:
    things, sort = ("documents", "") if kind == "text" else ("URLs", f"{kind} ")
    return f"{members:,} {things} in {clusters:,} {sort}cluster{'s' * (clusters != 1)}"


def member_rows(clusters: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for number, cluster in enumerate(clusters, 1):
        for member in cluster["members"]:
            named = isinstance(member["id"], str) and member["id"].startswith(
                ("http://", "https://")
            )
            url = member["id"] if named else None  # A line leaves out a URL that is the id.
            yield {
                "cluster": number,
                "representative": cluster["representative"],
                "url": url,
            } | member


def record_line(sighting: Sighting) -> str:
    """Write a record as JSON, with its columns and its document."""
    detail = sighting.detail
    if detail.source:
        return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", detail.source) + "\n"
    row = {"url": sighting.url} if sighting.url else {}
    for name, value in detail.columns.items():
        row[original_name(name, row)] = value
    if document := detail.document:
        row |= document.columns or {"text": document.text}
    return json.dumps(row, ensure_ascii=False) + "\n"


class Thinning:
    """Says which positions go, and which trade places so that a representative comes first."""

    def __init__(self, kind: str, keep: int, ranks: Mapping[int, int] = {}) -> None:
        """With `ranks`, the member of the lowest is a cluster's representative."""
        self._kind, self._keep, self._ranks = kind, keep, ranks
        self._moved: dict[int, int] = {}
        self._nearness: dict[int, Nearness] = {}
        self.dropped: dict[int, Found] = {}

    def add(self, cluster: Found, nearness: Mapping[int, Nearness] = {}) -> None:
        """With `nearness`, that is each member's reason in place of the pattern."""
        if self._ranks:
            best = min(cluster.members, key=lambda member: self._ranks.get(member, inf))
            cluster = cluster._replace(representative=best)
        kept, dropped, _ = choose(cluster.members, self._keep, [cluster.representative])
        self.dropped.update(dict.fromkeys(dropped, cluster))
        self._nearness.update(nearness)
        if kept and kept[0] != min(kept):
            self._moved.update(zip(sorted(kept), kept, strict=True))

    def kept(self, positions: Iterable[int]) -> list[int]:
        kept = list(filterfalse(self.dropped.__contains__, positions))
        return list(map(self._moved.get, kept, kept))

    def applied(
        self, outcome: Outcome, position: int, sighting_at: Callable[[int], Sighting]
    ) -> Outcome:
        """Return the outcome of the record at that position, as thinning leaves it."""
        if (cluster := self.dropped.get(position)) is None:
            return outcome
        drop = Drop(sighting_at(cluster.representative), self.reason(position))
        return outcome._replace(drop=drop)

    def reason(self, position: int) -> str:
        near = self._nearness.get(position)
        why = (
            "similarity {:.2f}, distance {}".format(*near)
            if near
            else mask_credentials(self.dropped[position].pattern)
        )
        return f"similar ({self._kind}): {why}"
