"""The interface of every seen-filter, and the part of it that no backend need repeat."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import TracebackType
from typing import Self, TypeVar
from weakref import WeakSet

from filters.batches import sliced
from filters.seen.errors import FilterError

Item = str | bytes
T = TypeVar("T")

_OPEN: "WeakSet[SeenFilter]" = WeakSet()


class SeenFilter(ABC):
    """A memory of items. A string is the same item as its UTF-8 bytes.

    Threads can share a filter, and a forked process can go on with its parent's.
    """

    _batch = 10_000  # The most items in one atomic step.
    _faults: tuple[type[Exception], ...] = ()  # The backend's own, which become FilterError.
    _where = "the filter"

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._closed = self._forked = False
        _OPEN.add(self)

    def add(self, item: Item) -> bool:
        """Record the item, and return whether it was there already, in one atomic step."""
        return self._call(self._add, [as_bytes(item)])[0]

    def add_many(self, items: Iterable[Item]) -> list[bool]:
        """Return what `add` would for each item in turn. If one is no item, none is recorded."""
        listed, answers = all_as_bytes(items), []
        try:
            for some in sliced(listed, self._batch):
                answers += self._call(self._add, some)
        except FilterError as error:
            error.answers = (*answers, *error.answers)
            raise
        return answers

    def __contains__(self, item: Item) -> bool:
        return self._call(self._has, as_bytes(item))

    def contains_many(self, items: Iterable[Item]) -> list[bool]:
        """Return what `in` would for each item."""
        steps = sliced(all_as_bytes(items), self._batch)
        return [answer for some in steps for answer in self._call(self._has_many, some)]

    def __len__(self) -> int:
        return self._call(self._count)

    def discard(self, item: Item) -> None:
        """Forget the item, if it is there."""
        self._call(self._discard, as_bytes(item))

    def clear(self) -> None:
        """Forget every item, for all who share the filter. Its parameters stay."""
        self._call(self._clear)

    def close(self) -> None:
        """Let go of the file or the connection. What is stored stays."""
        with self._lock:
            try:
                if not (self._closed or self._forked):
                    self._call(self._close)
            finally:
                self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self.close()

    def _call(self, work: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            if self._closed:
                raise FilterError(f"{self._where} is closed")
            try:
                if self._forked:
                    self._after_fork()
                    self._forked = False
                return work(*arguments)
            except self._faults as error:
                cause = (
                    error.strerror if isinstance(error, OSError) else (error.args or [error])[-1]
                )
                raise FilterError(f"{self._where} cannot be used: {cause or error}") from error

    @abstractmethod
    def _add(self, items: list[bytes]) -> list[bool]: ...

    def _has(self, item: bytes) -> bool:
        return self._has_many([item])[0]

    @abstractmethod
    def _has_many(self, items: list[bytes]) -> list[bool]: ...

    @abstractmethod
    def _count(self) -> int: ...

    @abstractmethod
    def _discard(self, item: bytes) -> None: ...

    @abstractmethod
    def _clear(self) -> None: ...

    @abstractmethod
    def _close(self) -> None: ...

    def _in_child(self) -> None:  # noqa: B027 (most backends have nothing to do)
        """Right after a fork, let go of what must not be shared with the parent. It cannot fail."""

    def _after_fork(self) -> None:  # noqa: B027
        """Before the child's first use, replace that."""


def as_bytes(item: Item) -> bytes:
    if isinstance(item, str):
        return item.encode("utf-8", "surrogatepass")
    if isinstance(item, bytes):
        return item
    raise TypeError(f"an item must be str or bytes, not {type(item).__name__}")


def all_as_bytes(items: Iterable[Item]) -> list[bytes]:
    if isinstance(items, str | bytes):
        raise TypeError("add_many takes many items, such as a list; for one, use add")
    listed = items if isinstance(items, list) else list(items)
    try:
        return list(map(str.encode, listed))  # type: ignore[arg-type]
    except (TypeError, UnicodeEncodeError):
        return list(map(as_bytes, listed))


def keep_forever(inherited: object) -> None:
    """Never free this, not even at exit: that would close the parent's connection or database."""
    import ctypes

    ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))


def _note_fork() -> None:
    for seen in _OPEN:
        # Another thread may have held the lock, and does not exist here to release it.
        seen._lock, let_go, seen._forked = threading.RLock(), seen._closed or seen._forked, True
        if not let_go:
            with suppress(AttributeError):  # It was never opened.
                seen._in_child()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
