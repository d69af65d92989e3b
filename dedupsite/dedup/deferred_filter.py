"""Holds a seen-filter's additions back, for a list that is delivered only at its end."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from filters.batches import batched
from filters.seen.base import Item, SeenFilter, all_as_bytes
from filters.temporary import naming_folder

_ITEMS_A_STEP = 10_000


class DeferredFilter(NamedTuple):
    seen: SeenFilter
    added: sqlite3.Connection

    def contains_many(self, items: Iterable[Item]) -> list[bool]:
        own, query = all_as_bytes(items), "SELECT 1 FROM added WHERE item = ?"
        return [
            before or bool(self.added.execute(query, (item,)).fetchone())
            for item, before in zip(own, self.seen.contains_many(own), strict=True)
        ]

    def add_many(self, items: list[Item]) -> None:
        self.added.executemany("INSERT INTO added VALUES (?)", zip(all_as_bytes(items)))


@contextmanager
def deferred(seen: SeenFilter) -> Iterator[DeferredFilter]:
    """The additions wait on disk, and reach the filter only if the block ends well."""
    try:
        with closing(sqlite3.connect("")) as added:  # With no name, it is a temporary file.
            added.execute("CREATE TABLE added (item BLOB PRIMARY KEY) WITHOUT ROWID")
            yield DeferredFilter(seen, added)
            for rows in batched(added.execute("SELECT item FROM added"), _ITEMS_A_STEP):
                seen.add_many([item for (item,) in rows])
    except sqlite3.OperationalError as error:
        with naming_folder(None):
            raise OSError(None, str(error)) from None
