"""The two things that a decision can drop: URLs from the clean list, and documents.

They are accounted apart, because one URL can have several documents, or none.
"""

from collections.abc import Callable, Collection
from typing import NamedTuple

from dedupsite.catalog import sql
from dedupsite.catalog.models import Dropped, DroppedDocument, Duplicate, Url
from dedupsite.db import bulk


class Ledger(NamedTuple):
    """`firsts` takes a keyspace and places, and maps each that counts to the first like it."""

    model: type[Dropped] | type[DroppedDocument]
    firsts: Callable[[int, Collection[int]], dict[int, int]]

    def dropped_among(self, keyspace: int, places: Collection[int]) -> set[int]:
        return {place for (place,) in bulk.rows_at(self.model, keyspace, places)}

    def kept_among(self, keyspace: int, places: Collection[int]) -> set[int]:
        """Return the places that repeat nothing, and that no decision has dropped."""
        firsts = {place for place, first in self.firsts(keyspace, places).items() if place == first}
        return firsts - self.dropped_among(keyspace, firsts)

    def chains_from(self, keyspace: int, places: Collection[int]) -> dict[int, int]:
        """Return the stand-in of each of these that is dropped, and of those stand-ins in turn."""
        links: dict[int, int] = {}
        wanted = set(places)
        while wanted:
            found = dict(bulk.rows_at(self.model, keyspace, wanted, "stand_in"))
            links |= found
            wanted = set(found.values()) - links.keys()
        return links

    def stand_ins(self, keyspace: int, places: Collection[int]) -> dict[int, tuple[int, int]]:
        """For each that is dropped: the kept place that stands for it, and the decision."""
        drops = bulk.rows_at(self.model, keyspace, places, "stand_in", "decision")
        links = self.chains_from(keyspace, {stand_in for _, stand_in, _ in drops})
        return {place: (end_of(links, stand_in), by) for place, stand_in, by in drops}


def end_of(links: dict[int, int], place: int) -> int:
    while place in links:
        place = links[place]
    return place


def _first_sightings(keyspace: int, places: Collection[int]) -> dict[int, int]:
    urls = {place: place for (place,) in bulk.rows_at(Url, keyspace, places)}
    return urls | dict(bulk.rows_at(Duplicate, keyspace, set(places) - urls.keys(), "first_place"))


URLS = Ledger(Dropped, _first_sightings)
DOCUMENTS = Ledger(DroppedDocument, sql.first_documents)
