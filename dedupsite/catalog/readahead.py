"""Overlaps parsing with the database's work."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def read_ahead(items: Iterator[T]) -> Iterator[Iterator[T]]:
    """Give the same items, each made in a thread while the caller works on the one before.

    No item may be None. On leaving the block, the thread has let go of `items`.
    """
    with ThreadPoolExecutor(1) as pool:

        def ahead() -> Iterator[T]:
            coming = pool.submit(next, items, None)
            while (item := coming.result()) is not None:
                coming = pool.submit(next, items, None)
                yield item

        yield ahead()
