"""Cuts any run of items into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar, cast

T = TypeVar("T")
S = TypeVar("S", bound=Sequence[Any])


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def sliced(whole: S, size: int) -> Iterator[S]:
    """As `batched`, where a batch is to be of the whole's own type, such as bytes or a range."""
    return (cast(S, whole[start : start + size]) for start in range(0, len(whole), size))


def batched_by_weight(
    items: Iterable[T], weight: Callable[[T], int], enough: int
) -> Iterator[list[T]]:
    """A batch ends with the item that fills it, so only its last item can be heavy."""
    batch, total = list[T](), 0
    for item in items:
        batch.append(item)
        if (total := total + weight(item)) >= enough:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
