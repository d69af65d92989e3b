"""Reads a long list, and works out most of its canonical URLs, on a second core."""

import mmap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.parallel.forks import forked
from dedupsite.readers import Batch

_MIN_BACKLOG = 2  # With fewer batches to go on with, the parent would soon wait, so it parses.
Parse = Callable[[Batch], CanonicalBatch]


class _Packed(NamedTuple):
    """As one string, the texts cross the pipe in a fraction of the time. None holds a line end."""

    name: str
    rest: Batch
    texts: str
    changed: dict[int, str] | None  # The canonical URLs that are not their texts.
    notes: Counter[str]


def parsed_ahead(
    batches: Iterable[tuple[str, Batch]], parse: Parse
) -> Iterator[tuple[str, CanonicalBatch]]:
    """Yield what `parse` makes of each batch. They must not have been started on."""
    finished = memoryview(mmap.mmap(-1, 8)).cast("q")  # By the parent. Both processes see it.
    with forked(lambda: _packed(batches, parse, finished)) as packed:
        for finished[0], (name, batch, texts, changed, notes) in enumerate(packed):
            batch.texts = texts.split("\n")
            assert len(batch.texts) == len(batch.lines)
            if changed is None:
                yield name, parse(batch)
                continue
            canonicals = batch.texts.copy()
            for index, canonical in changed.items():
                canonicals[index] = canonical
            yield name, CanonicalBatch(batch, canonicals, notes)


def _packed(
    batches: Iterable[tuple[str, Batch]], parse: Parse, finished: Sequence[int]
) -> Iterator[_Packed]:
    for sent, (name, batch) in enumerate(batches):
        changed, notes = None, Counter[str]()
        if sent - finished[0] >= _MIN_BACKLOG:
            parsed = parse(batch)
            pairs = enumerate(zip(parsed.canonicals, batch.texts, strict=True))
            changed, notes = {n: own for n, (own, text) in pairs if own is not text}, parsed.notes
        yield _Packed(name, replace(batch, texts=[]), "\n".join(batch.texts), changed, notes)
