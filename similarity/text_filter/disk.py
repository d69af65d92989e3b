"""A text filter's store in an SQLite file, which the processes of one machine can share."""

import fcntl
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from filters.batches import batched
from filters.seen.errors import FilterError
from similarity.text_filter.store import Changes, Rows, Store, Table

_KEYS_A_QUERY = 500
_CACHE_KILOBYTES = 64 * 1024
_BUSY_SECONDS = 60


class DiskStore(Store):
    """A commit is handed to the system, which outlives the process, but waits for no disk."""

    faults = (sqlite3.Error, OSError)

    def __init__(self, folder: Path, name: str) -> None:
        self.where = f"the text filter {name!r} in {folder}"
        self._path = folder / f"{quote(name, safe='')}.texts.sqlite3"
        self._connection: sqlite3.Connection | None = None

    def _database(self, mode: str = "rw") -> sqlite3.Connection:
        if self._connection is None:
            address = f"{self._path.as_uri()}?mode={mode}"
            self._connection = sqlite3.connect(
                address, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            self._connection.execute("PRAGMA synchronous = NORMAL")
            self._connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        return self._connection

    def open(self, record: str) -> str:
        if self._path.parent.is_file():
            raise FilterError(f"{self.where} cannot be used: that is a file, and not a folder")
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self.turn():
            database = self._database("rwc")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._create(database, record)
            return str(*database.execute("SELECT record FROM parameters").fetchone() or ())

    def _create(self, database: sqlite3.Connection, record: str) -> None:
        database.execute("PRAGMA journal_mode = WAL")
        with database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE parameters (record TEXT)")
            database.execute("INSERT INTO parameters VALUES (?)", [record])
            for table in Table:
                # Long rows would each take an overflow page in a table without row ids.
                form = "" if table is Table.TEXTS else "WITHOUT ROWID"
                database.execute(f"CREATE TABLE {table.name} (key BLOB PRIMARY KEY, value) {form}")

    def get(self, table: Table, keys: Collection[bytes]) -> Rows:
        rows: Rows = {}
        for some in batched(sorted(keys), _KEYS_A_QUERY):
            query = (
                f"SELECT key, value FROM {table.name} WHERE key IN ({','.join('?' * len(some))})"
            )
            rows.update(self._database().execute(query, some))
        return rows

    @contextmanager
    def turn(self) -> Iterator[None]:
        # SQLite's own lock is polled, so a busy writer would starve the others.
        descriptor = os.open(self._path.with_suffix(".lock"), os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def commit(self, changes: Changes) -> bool:
        with self._database() as database:
            database.execute("BEGIN IMMEDIATE")
            for table, rows in changes.items():
                kept = sorted(row for row in rows.items() if row[1])
                database.executemany(f"REPLACE INTO {table.name} VALUES (?, ?)", kept)
                gone = [[key] for key, value in rows.items() if not value]
                database.executemany(f"DELETE FROM {table.name} WHERE key = ?", gone)
        return True

    def disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()
