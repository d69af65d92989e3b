"""The memory and disk queues: how each connects to SQLite, takes turns and waits."""

import os
import random
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote
from weakref import WeakSet

from dedupsite.frontier.sqlite_store import SQLiteStore
from dedupsite.frontier.store import Entry, Need, QueueError
from filters.messages import Message

_BUSY_SECONDS = 60
_LOOK_EVERY = 0.025


class _LocalStore(SQLiteStore):
    def __init__(self, where: str) -> None:
        self.where = where
        self._db: sqlite3.Connection | None = None
        self._closed = False
        self._turn = threading.Condition()
        with _registry_lock:
            _stores.add(self)

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)

    def _connection(self) -> sqlite3.Connection:
        if self._closed:
            raise QueueError(f"{self.where} is closed")
        if self._db is None:
            self._db = self._connect()
        return self._db

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._turn:
            db = self._connection()
            changes = db.total_changes
            with db:
                _patiently(db, "BEGIN IMMEDIATE")
                yield db
            if db.total_changes != changes:
                self._turn.notify_all()

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._disconnect()
            self._turn.notify_all()


class MemoryStore(_LocalStore):
    def __init__(self, name: str) -> None:
        super().__init__(f"the queue {name!r} in memory")

    def wait(self, need: Need, seconds: float) -> None:
        with self._turn:
            self._turn.wait_for(lambda: self._is_met(self._connection(), need), seconds)


class DiskStore(_LocalStore):
    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"{quote(name, safe='')}.sqlite3"
        super().__init__(Message("the queue {name} in {place}", name=repr(name), place=folder))

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self._path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            _patiently(db, "PRAGMA journal_mode = WAL")
            _patiently(db, "PRAGMA synchronous = NORMAL")
            _patiently(db, "PRAGMA fullfsync = ON")  # On macOS, fsync stops at the drive's cache.
        except BaseException:
            db.close()
            raise
        return db

    def put(self, entries: Sequence[Entry], only_unseen: bool) -> list[bool]:
        with self._flushed():
            return super().put(entries, only_unseen)

    def hold(self, payload: bytes, priority: int, seconds: float) -> Any:
        with self._flushed():
            return super().hold(payload, priority, seconds)

    @contextmanager
    def _flushed(self) -> Iterator[None]:
        """Have commits wait for the disk. Only new items need it: a lost ack just repeats work."""
        with self._turn:
            db = self._connection()
            _patiently(db, "PRAGMA synchronous = FULL")
            try:
                yield
            finally:
                _patiently(db, "PRAGMA synchronous = NORMAL")

    def wait(self, need: Need, seconds: float) -> None:
        # SQLite cannot tell of another process's commit, so look now and then, with no lock.
        deadline = time.monotonic() + seconds
        with self._turn:
            while (left := deadline - time.monotonic()) > 0:
                try:
                    if self._is_met(self._connection(), need):
                        return
                except sqlite3.OperationalError as error:
                    if not _is_busy(error):
                        raise
                self._turn.wait(min(left, _LOOK_EVERY))


def _is_busy(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY


def _patiently(db: sqlite3.Connection, statement: str) -> None:
    """SQLite's own busy timeout would sleep in C, and so stop every greenlet."""
    deadline, pause = time.monotonic() + _BUSY_SECONDS, 0.001
    while True:
        try:
            db.execute(statement).fetchall()
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
        time.sleep(random.uniform(pause / 2, pause))
        pause = min(2 * pause, _LOOK_EVERY)


_stores: WeakSet[_LocalStore] = WeakSet()
_registry_lock = threading.Lock()
_held: list[_LocalStore] = []


def _before_fork() -> None:
    """A child that inherits an open file believes that it holds the parent's locks on it."""
    _registry_lock.acquire()
    for store in list(_stores):
        store._turn.acquire()
        _held.append(store)
        if isinstance(store, DiskStore):
            store._disconnect()


def _in_parent() -> None:
    while _held:
        _held.pop()._turn.release()
    _registry_lock.release()


def _in_child() -> None:
    while _held:
        _held.pop()._turn = threading.Condition()
    _registry_lock.release()


os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
