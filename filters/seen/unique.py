"""First occurrences, in a stream and in batches."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from filters.seen.base import SeenFilter

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def unique(
    items: Iterable[T], key: Callable[[T], Any] | None = None, *, seen: "SeenFilter | None" = None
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


def new_indexes(keys: Iterable[K], seen: set[K]) -> list[int]:
    """Return the indexes of the keys that have not come before, and add those keys to `seen`."""
    new = []
    for index, key in enumerate(keys):
        if key not in seen:
            seen.add(key)
            new.append(index)
    return new


def firsts_of(keys: Iterable[K], items: Iterable[T], firsts: dict[K, T]) -> list[T]:
    """Return the first item that had each item's key. A new one is its own, and joins `firsts`."""
    return list(map(firsts.setdefault, keys, items))
