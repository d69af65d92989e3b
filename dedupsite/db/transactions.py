"""Short transactions, and keeping the database busy within one while Python goes on."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.backends.utils import CursorWrapper

_inside = ContextVar("inside", default=False)
Rows = list[Any]


@contextmanager
def short_transaction() -> Iterator[None]:
    """As `atomic`, but MySQL hangs up on a process that freezes inside, which frees its locks."""
    if connection.vendor != "mysql" or _inside.get():
        with transaction.atomic():
            yield
        return
    # The other two are for a freeze in the middle of a statement or of its answer.
    limits = ("wait_timeout", "net_read_timeout", "net_write_timeout")
    _set(limits, f"{max(settings.LEASE_SECONDS, 5):.0f}")
    _inside.set(True)
    try:
        with transaction.atomic():
            yield
    finally:
        _inside.set(False)
        with suppress(Error):
            _set(limits, "DEFAULT")


def _set(variables: tuple[str, ...], value: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET " + ", ".join(f"SESSION {name} = {value}" for name in variables))


class _Pipeline:
    """Runs statements in order in a thread, on the connection of the thread that made it."""

    def __init__(self, cursor: CursorWrapper, pool: ThreadPoolExecutor) -> None:
        self._cursor, self._pool = cursor, pool
        self._owner = threading.current_thread()
        self._last: Future[Rows] | None = None

    def send(self, statement: str, parameters: Sequence[Any] | None) -> Future[Rows]:
        self._last = self._pool.submit(self._run, self._last, statement, parameters)
        return self._last

    def _run(self, before: Future[Rows] | None, statement: str, parameters: Any) -> Rows:
        if before:
            before.result()  # After a failure nothing more runs, and the last one reports it.
        return _run(self._cursor, statement, parameters)

    def drain(self) -> None:
        if self._last:
            self._last.result()

    def in_turn(self, execute: Callable[..., Any], *query: Any) -> Any:
        if threading.current_thread() is self._owner:
            self.drain()
        return execute(*query)


_current: ContextVar[_Pipeline | None] = ContextVar("pipeline", default=None)


@contextmanager
def pipelined() -> Iterator[None]:
    """Inside the block, `send` returns at once. Use it within a transaction.

    Any other query waits for what was sent before it, and so does the end of the block. A
    statement's error is raised at the next such wait.
    """
    with connection.cursor() as cursor, ThreadPoolExecutor(1) as pool:
        pipeline = _Pipeline(cursor, pool)
        outer = _current.set(pipeline)
        try:
            with connection.execute_wrapper(pipeline.in_turn):
                yield
                pipeline.drain()
        finally:
            _current.reset(outer)
            pool.shutdown(cancel_futures=True)


def send(statement: str, parameters: Sequence[Any] | None = None) -> Callable[[], Rows]:
    """Have a statement run, and return a function that waits for its rows."""
    if pipeline := _current.get():
        return pipeline.send(statement, parameters).result
    with connection.cursor() as cursor:
        rows = _run(cursor, statement, parameters)
    return lambda: rows


def _run(cursor: CursorWrapper, statement: str, parameters: Any) -> Rows:
    cursor.execute(statement, parameters)
    return list(cursor.fetchall())
