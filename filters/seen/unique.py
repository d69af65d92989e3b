"""First occurrences in a stream."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from filters.seen.base import SeenFilter

T = TypeVar("T")


def unique(
    items: Iterable[T], key: Callable[[T], Any] | None = None, *, seen: SeenFilter | None = None
) -> Iterator[T]:
    """Yield each item whose key has not come before, in order, and reading no further than that.

    By default the keys are held in memory, and can be anything hashable. With `seen`, that filter
    is asked and added to, and they must be str or bytes.
    """
    known: set[Any] = set()
    for item in items:
        mark: Any = item if key is None else key(item)
        if seen is not None:
            if not seen.add(mark):
                yield item
        elif mark not in known:
            known.add(mark)
            yield item
