"""Overlaps parsing with the database's work."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class ReadAhead(Generic[T]):
    """Gives the same items, and can make the next in a thread while the caller waits on another.

    No item may be None. On leaving the `with` block, the thread has let go of `items`.
    """

    def __init__(self, items: Iterator[T]) -> None:
        self._items, self._pool = items, ThreadPoolExecutor(1)
        self._coming: Future[T | None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def start_next(self) -> None:
        """Call it once Python has nothing else to do: two threads only slow each other."""
        self._coming = self._coming or self._pool.submit(next, self._items, None)

    def __iter__(self) -> Iterator[T]:
        return iter(self._take, None)

    def _take(self) -> T | None:
        coming, self._coming = self._coming, None
        return coming.result() if coming else next(self._items, None)
