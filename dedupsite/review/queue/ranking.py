"""The queue in its order, at a cost that does not grow with the collection."""

from collections.abc import Collection as Several
from typing import NamedTuple

from django.db.models import Q, QuerySet

from dedupsite.db import bulk
from dedupsite.db.cursors import Key, ranges_beyond
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue.filters import Filter

ORDER = ("size", "id")
DOUBTFUL_FIRST = ("advice", *ORDER)
_MOST_COUNTED = 10_000


class Tally(NamedTuple):
    clusters: int
    surplus: int  # What keeping one of each would drop at most: clusters of two kinds can overlap.
    capped: bool


class Ranking:
    """Splits a filter into ranges of one index that are each in order, and merges their heads."""

    def __init__(
        self,
        clustering: Clustering,
        chosen: Filter,
        hidden: Several[int] = (),
        order: tuple[str, ...] = ORDER,
    ) -> None:
        self._order = order
        clusters = chosen.select(clustering, sorts=False).exclude(pk__in=hidden)
        self._index = f"cluster_by_{'host' if chosen.host else 'kind' if chosen.kind else 'size'}"
        self._ranges = [clusters.filter(sort) for sort in chosen.sorts()]

    def keys(self, cursor: Key | None, backward: bool, most: int) -> list[Key]:
        """Return the sort keys of the clusters beyond the cursor, the nearest first."""
        beyond = ranges_beyond(cursor, self._order, "gt" if backward else "lt")
        heads, values = self._heads(beyond, backward, most)
        return sorted(bulk.fetch(heads, values), reverse=not backward)[:most] if heads else []

    def tally(self) -> Tally:
        """Count up to a limit, beyond which counting would slow the page down."""
        heads, values = self._heads([Q()], False, _MOST_COUNTED + 1, "kept")
        if len(self._ranges) > 1:
            heads += f" ORDER BY size DESC, id DESC LIMIT {_MOST_COUNTED + 1:d}"
        ((count, surplus),) = bulk.fetch(
            f"SELECT COUNT(*), SUM(kept) - SUM(kept > 0) FROM ({heads}) counted", values
        )
        return Tally(min(count, _MOST_COUNTED), int(surplus or 0), count > _MOST_COUNTED)

    def _heads(
        self, beyond: list[Q], backward: bool, most: int, *more: str
    ) -> tuple[str, list[object]]:
        def head(clusters: QuerySet[Cluster]) -> QuerySet[Cluster, tuple[int, ...]]:
            order = ORDER if backward else [f"-{name}" for name in ORDER]
            return clusters.order_by(*order).values_list(*self._order, *more)[:most]

        return bulk.union_by(self._index, [head(r.filter(b)) for r in self._ranges for b in beyond])
