"""An item store in memory, or in a file that one machine's processes share."""

import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from dedupsite.frontier.item_store import Answer, ItemStore, Step
from dedupsite.frontier.local import _patiently

_SCHEMA = (
    "CREATE TABLE store (record TEXT)",
    "CREATE TABLE items (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID",
    "CREATE TABLE claims (key BLOB PRIMARY KEY, token BLOB, deadline REAL) WITHOUT ROWID",
)
_DOUBT = "UPDATE items SET value = x'' WHERE key = ?"


class SQLiteItemStore(ItemStore):
    faults = (sqlite3.Error, OSError)

    def __init__(self, folder: Path | None, name: str) -> None:
        self.where = f"the item store {name!r} in {folder or 'memory'}"
        self._path = folder and folder / "items" / f"{quote(name, safe='')}.sqlite3"

    def _open(self, record: str) -> str:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        self._db = db = sqlite3.connect(
            self._path or ":memory:", timeout=0, isolation_level=None, check_same_thread=False
        )
        _patiently(db, "PRAGMA journal_mode = WAL")
        _patiently(db, "PRAGMA synchronous = NORMAL")
        with db:
            _patiently(db, "BEGIN IMMEDIATE")
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO store VALUES (?)", [record])
            return str(db.execute("SELECT max(record) FROM store").fetchone()[0])

    def _apply(self, steps: Sequence[Step], lease_seconds: float) -> list[Answer]:
        with self._db:
            _patiently(self._db, "BEGIN IMMEDIATE")
            now = time.time()
            return [self._step(step, now, now + lease_seconds) for step in steps]

    def _step(self, step: Step, now: float, deadline: float) -> Answer:
        db, (action, key, token, value) = self._db, step
        holder, ends, stored = db.execute(
            """SELECT token, deadline, value FROM (SELECT ? AS key)
               LEFT JOIN claims USING (key) LEFT JOIN items USING (key)""",
            [key],
        ).fetchone()
        if action == "claim":
            if holder not in (None, token):
                if ends > now:
                    return "busy"
                db.execute(_DOUBT, [key])
            elif holder is None and stored == value:
                return "same"
            db.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?)", [key, token, deadline])
            return "new" if stored is None else "changed"
        if holder != token:
            if action == "remember" and stored != value:
                db.execute(_DOUBT, [key])
        elif action == "renew":
            db.execute("UPDATE claims SET deadline = ? WHERE key = ?", [deadline, key])
        else:
            db.execute("DELETE FROM claims WHERE key = ?", [key])
            if action == "remember":
                db.execute("INSERT OR REPLACE INTO items VALUES (?, ?)", [key, value])
            elif action == "doubt":
                db.execute(_DOUBT, [key])
        return "done"

    def close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()
