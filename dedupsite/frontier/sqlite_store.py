"""A queue in SQLite tables. `local` gives them a place, in memory or on disk."""

import os
import sqlite3
import time
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from dedupsite.frontier.store import (
    DEFAULT_LIMITS,
    RAN_OUT,
    Action,
    Counts,
    Entry,
    Need,
    QueueError,
    Store,
    Taken,
    agreed_order,
    new_record,
)
from filters.messages import Message

_SCHEMA = (
    # `size` counts the rows of `items`, which SQLite could only do by reading them all.
    """CREATE TABLE queue (record TEXT, maxsize INTEGER, lease_seconds REAL, max_tries INTEGER,
       paused INTEGER DEFAULT 0, size INTEGER DEFAULT 0, arrivals INTEGER DEFAULT 0)""",
    """CREATE TABLE items (arrival INTEGER PRIMARY KEY, rank INTEGER, priority INTEGER,
       tries INTEGER DEFAULT 0, token BLOB, deadline REAL, payload BLOB NOT NULL)""",
    "CREATE INDEX waiting ON items (rank) WHERE token IS NULL",
    "CREATE INDEX leased ON items (deadline) WHERE token IS NOT NULL",
    "CREATE TABLE dead (id INTEGER PRIMARY KEY, priority INTEGER, reason TEXT, payload BLOB)",
    "CREATE TABLE seen (digest BLOB PRIMARY KEY) WITHOUT ROWID",
)
_NEXT = """SELECT arrival, CAST(payload AS BLOB), priority, tries FROM items
           WHERE token IS NULL ORDER BY rank, arrival LIMIT ?"""
_LEASE = "UPDATE items SET token = ?, deadline = ? WHERE arrival = ?"
_HELD = "WHERE arrival = ? AND token = ?"
_BURY = "INSERT INTO dead (priority, reason, payload)"
_MET = {
    "items": "SELECT NOT paused AND EXISTS (SELECT 1 FROM items WHERE token IS NULL) FROM queue",
    "room": "SELECT maxsize = 0 OR size < maxsize FROM queue",
}


class SQLiteStore(Store):
    faults = (sqlite3.Error, OSError)

    @abstractmethod
    def _transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """Shut out every other writer, and commit unless there is an exception."""

    def open(self, order: str | None, limits: dict[str, Any]) -> None:
        with self._transaction() as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO queue (record) VALUES (?)", [new_record(order)])
                limits = DEFAULT_LIMITS | limits
            if not (row := db.execute("SELECT record FROM queue").fetchone()):
                raise QueueError(Message("{what} has a damaged record", what=self.where))
            self.order = agreed_order(self.where, row[0], order)
            for limit, value in limits.items():
                db.execute(f"UPDATE queue SET {limit} = ?", [value])
            (self.maxsize,) = db.execute("SELECT maxsize FROM queue").fetchone()

    def put(self, entries: Sequence[Entry], only_unseen: bool) -> list[bool]:
        answers, accepted = [], list[tuple[bytes, int]]()
        with self._transaction() as db:
            room = self._room(db)
            for payload, priority, digest in entries:
                seen = "SELECT 1 FROM seen WHERE digest = ?"
                if only_unseen and db.execute(seen, [digest]).fetchone():
                    answers.append(False)
                    continue
                if len(accepted) == room:
                    break
                if digest:
                    db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [digest])
                accepted.append((payload, priority))
                answers.append(True)
            self._append(db, accepted)
        return answers

    def hold(self, payload: bytes, priority: int, seconds: float) -> Any:
        token = os.urandom(8)
        with self._transaction() as db:
            if not self._room(db):
                return None
            self._append(db, [(payload, priority)])
            (arrival,) = db.execute("SELECT arrivals FROM queue").fetchone()
            db.execute(_LEASE, [token, time.time() + seconds, arrival])
        return arrival, token

    def take(self, most: int, leased: bool, seconds: float | None) -> list[Taken]:
        token = os.urandom(8)
        with self._transaction() as db:
            self._bring_back(db)
            paused, usual = db.execute("SELECT paused, lease_seconds FROM queue").fetchone()
            rows = [] if paused else db.execute(_NEXT, [most]).fetchall()
            if leased:
                deadline = time.time() + (seconds or usual)
                db.executemany(_LEASE, [(token, deadline, row[0]) for row in rows])
            else:
                self._remove(db, [row[0] for row in rows])
        return [((row[0], token), row[1], row[2], row[3] + 1) for row in rows]

    def settle(self, action: Action, handles: Sequence[Any], detail: Any) -> list[bool]:
        with self._transaction() as db:
            change, values = "DELETE FROM items", []
            if action == "give_back":
                change = "UPDATE items SET token = NULL"
            elif action == "extend":
                seconds = detail or db.execute("SELECT lease_seconds FROM queue").fetchone()[0]
                change, values = "UPDATE items SET deadline = ?", [time.time() + seconds]
            elif action == "bury":
                copy = f"{_BURY} SELECT priority, ?, payload FROM items {_HELD}"
                db.executemany(copy, [(detail, *handle) for handle in handles])
            change = f"{change} {_HELD}"
            answers = [db.execute(change, [*values, *handle]).rowcount > 0 for handle in handles]
            if action in ("ack", "bury"):
                db.execute("UPDATE queue SET size = size - ?", [sum(answers)])
        return answers

    def add_dead(self, payload: bytes, priority: int, reason: str) -> None:
        with self._transaction() as db:
            db.execute(f"{_BURY} VALUES (?, ?, ?)", [priority, reason, payload])

    def counts(self) -> Counts:
        with self._transaction() as db:
            self._bring_back(db)
            size, leased, dead, paused, self.maxsize = db.execute(
                """SELECT size, (SELECT count(*) FROM items WHERE token IS NOT NULL),
                   (SELECT count(*) FROM dead), paused, maxsize FROM queue"""
            ).fetchone()
        return Counts(size - leased, leased, dead, bool(paused))

    def peek(self, most: int) -> list[bytes]:
        with self._transaction() as db:
            self._bring_back(db)
            return [row[1] for row in db.execute(_NEXT, [most])]

    def dead_letters(self, most: int) -> list[tuple[bytes, str]]:
        with self._transaction() as db:
            self._bring_back(db)
            oldest = "SELECT CAST(payload AS BLOB), reason FROM dead ORDER BY id LIMIT ?"
            return db.execute(oldest, [most]).fetchall()

    def retry_dead(self) -> int:
        with self._transaction() as db:
            self._bring_back(db)
            oldest = "SELECT id, payload, priority FROM dead ORDER BY id LIMIT ?"
            if rows := db.execute(oldest, [self._room(db)]).fetchall():
                self._append(db, [row[1:] for row in rows])
                db.execute("DELETE FROM dead WHERE id <= ?", [rows[-1][0]])
        return len(rows)

    def set_paused(self, paused: bool) -> None:
        with self._transaction() as db:
            db.execute("UPDATE queue SET paused = ?", [paused])

    def purge(self, seen: bool) -> None:
        with self._transaction() as db:
            for table in ("items", "dead", "seen") if seen else ("items", "dead"):
                db.execute(f"DELETE FROM {table}")
            db.execute("UPDATE queue SET size = 0")

    def _is_met(self, db: sqlite3.Connection, need: Need) -> bool:
        return bool(db.execute(_MET[need]).fetchall()[0][0])

    def _room(self, db: sqlite3.Connection) -> int:
        """-1 stands for no limit, as it does after LIMIT."""
        maxsize, size = db.execute("SELECT maxsize, size FROM queue").fetchone()
        return int(max(maxsize - size, 0)) if maxsize else -1

    def _append(self, db: sqlite3.Connection, accepted: list[tuple[bytes, int]]) -> None:
        if not accepted:
            return
        (last,) = db.execute("SELECT arrivals FROM queue").fetchone()
        by_priority, by_arrival = self.order == "priority", self.order == "lifo"
        db.executemany(
            "INSERT INTO items (arrival, rank, priority, payload) VALUES (?, ?, ?, ?)",
            [
                (arrival, -priority * by_priority - arrival * by_arrival, priority, payload)
                for arrival, (payload, priority) in enumerate(accepted, last + 1)
            ],
        )
        db.execute("UPDATE queue SET size = size + ?, arrivals = arrivals + ?", [len(accepted)] * 2)

    def _remove(self, db: sqlite3.Connection, arrivals: list[int]) -> None:
        if arrivals:
            db.executemany("DELETE FROM items WHERE arrival = ?", zip(arrivals))
            db.execute("UPDATE queue SET size = size - ?", [len(arrivals)])

    def _bring_back(self, db: sqlite3.Connection) -> None:
        for arrival, tries, max_tries in db.execute(
            """SELECT arrival, tries + 1, (SELECT max_tries FROM queue) FROM items
               WHERE token IS NOT NULL AND deadline <= ? ORDER BY deadline""",
            [time.time()],
        ).fetchall():
            if tries < max_tries:
                back = "UPDATE items SET token = NULL, tries = ? WHERE arrival = ?"
                db.execute(back, [tries, arrival])
            else:
                copy = f"{_BURY} SELECT priority, ?, payload FROM items WHERE arrival = ?"
                db.execute(copy, [RAN_OUT % tries, arrival])
                self._remove(db, [arrival])
