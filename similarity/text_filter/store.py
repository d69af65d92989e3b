"""What a text filter asks of its store, and the store that is in memory."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext
from enum import Enum


class Table(Enum):
    """Each maps bytes to bytes, and its keys are of one length. The values are stored names."""

    TOTALS = "t"  # One row: the last number given to a text, and how many texts there are.
    NUMBERS = "n"  # A key's digest: the number of its text.
    SIGNATURES = "s"  # A number: the text's SimHash and band keys.
    TEXTS = "x"  # A number: the text's key and sorted shingles.
    BUCKETS = "b"  # A band and a band key: the latest numbers that have it.


TOTALS_KEY = b"#"

Rows = dict[bytes, bytes]
Changes = Mapping[Table, Rows]  # An empty value deletes its row.


class Store(ABC):
    """One thread uses it at a time."""

    where = "the text filter"
    faults: tuple[type[Exception], ...] = ()  # The backend's own, which become FilterError.

    @abstractmethod
    def open(self, record: str) -> str | bytes:
        """Return the record of the filter's parameters. A new store takes the given one."""

    @abstractmethod
    def get(self, table: Table, keys: Collection[bytes]) -> Rows:
        """Return the rows that exist. Outside a turn, others may write between two calls."""

    @abstractmethod
    def turn(self) -> AbstractContextManager[object]:
        """Wait until no other process is writing, and keep them out for the length of the block."""

    @abstractmethod
    def commit(self, changes: Changes) -> bool:
        """Write all of them. Write none, and return False, if another has written in this turn."""

    @abstractmethod
    def disconnect(self) -> None:
        """Let go of files and connections. The next use opens them again."""


class MemoryStore(Store):
    def __init__(self) -> None:
        self._tables: dict[Table, Rows] = {table: {} for table in Table}

    def open(self, record: str) -> str:
        return record

    def get(self, table: Table, keys: Collection[bytes]) -> Rows:
        rows = self._tables[table]
        return {key: rows[key] for key in keys if key in rows}

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def commit(self, changes: Changes) -> bool:
        for table, rows in changes.items():
            stored = self._tables[table]
            stored.update(rows)
            for key in [key for key, value in rows.items() if not value]:
                del stored[key]
        return True

    def disconnect(self) -> None:
        pass
