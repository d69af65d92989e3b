"""A seen-filter as a run's memory, so that the list can be of any size."""

import signal
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, cast

from dedupsite.dedup.keys import KeyedBatch, is_request
from filters import FilterError
from filters.seen.base import Item, SeenFilter
from filters.seen.exact import ExactFilter
from filters.seen.unique import new_indexes

if TYPE_CHECKING:  # It loads NumPy.
    from filters.seen.bloom.base import BloomFilter


def claimed(keyed: KeyedBatch, seen: SeenFilter) -> AbstractContextManager[list[int]]:
    """Give the indexes of the new records. They stay in the filter only if the block ends well."""
    requests = {index for index, detail in keyed.batch.details.items() if is_request(detail)}
    keys = enumerate(zip(keyed.canonicals, keyed.fingerprints, strict=True))
    # A plain URL's item is its canonical form, which a crawler can ask about too.
    items: dict[int, Item] = {
        n: digest if n in requests or not url else url for n, (url, digest) in keys if digest
    }
    if isinstance(seen, ExactFilter):
        return _added_before(items, seen)
    return _added_after(items, cast("BloomFilter", seen))


@contextmanager
def _added_before(items: dict[int, Item], seen: SeenFilter) -> Iterator[list[int]]:
    """Of runs that share the filter, exactly one gets a URL."""
    new, failure = list[int](), None
    try:
        with _signals_held():
            try:
                answers: Sequence[bool] = seen.add_many(items.values())
            except FilterError as error:
                answers, failure = error.answers, error  # Those are recorded, and must be given.
            new = [index for index, known in zip(items, answers, strict=False) if not known]
        yield new
    except BaseException:
        with _signals_held():
            for index in new:
                seen.discard(items[index])
        raise
    if failure:
        raise failure


@contextmanager
def _added_after(items: dict[int, Item], seen: "BloomFilter") -> Iterator[list[int]]:
    """A Bloom filter cannot take an item back, so two runs at once may both get one."""
    answers = zip(items, seen.contains_many(items.values()), strict=True)
    unknown = [index for index, known in answers if not known]
    new = [unknown[n] for n in new_indexes(map(items.__getitem__, unknown), set())]
    yield new
    seen.add_many([items[index] for index in new])


@contextmanager
def _signals_held() -> Iterator[None]:
    """Put off a request to stop until the block has ended."""
    received: list[int] = []
    usual = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
