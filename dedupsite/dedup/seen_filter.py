"""A seen-filter as a run's memory, so that the list can be of any size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dedupsite.dedup.keys import KeyedBatch, is_request
from filters.seen.base import Item, SeenFilter
from filters.seen.unique import new_indexes

if TYPE_CHECKING:
    from dedupsite.dedup.deferred_filter import DeferredFilter


@contextmanager
def recorded_after(keyed: KeyedBatch, seen: "SeenFilter | DeferredFilter") -> Iterator[list[int]]:
    """Give the indexes of the new records, and add them to the filter once the block ends well.

    So a killed run loses none, and two runs at once may both get one.
    """
    requests = {index for index, detail in keyed.batch.details.items() if is_request(detail)}
    keys = enumerate(zip(keyed.canonicals, keyed.fingerprints, strict=True))
    # A plain URL's item is its canonical form, which a crawler can ask about too.
    items: dict[int, Item] = {
        n: digest if n in requests or not url else url for n, (url, digest) in keys if digest
    }
    answers = zip(items, seen.contains_many(items.values()), strict=True)
    unknown = [index for index, known in answers if not known]
    new = [unknown[n] for n in new_indexes(map(items.__getitem__, unknown), set())]
    yield new
    seen.add_many([items[index] for index in new])
