"""The in-memory run, which every command that reads files goes through."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from dedupsite.dedup.keys import CanonicalBatch, canonical_batch, key_batch, memory_keys
from dedupsite.dedup.outcomes import Drop, Outcome, Sighting, Totals
from dedupsite.dedup.scope import Scope
from dedupsite.readers import Batch
from filters.rules import Rules
from filters.seen.unique import firsts_of, new_indexes

if TYPE_CHECKING:  # A plain run starts sooner without it.
    from dedupsite.dedup.deferred_filter import DeferredFilter
    from dedupsite.dedup.narrowing import Narrowing
    from filters.seen.base import SeenFilter


@dataclass
class Outcomes:
    """Those of one batch. Iterating makes an Outcome of each record, which a plain list skips."""

    run: "Run"
    name: str
    parsed: CanonicalBatch
    new: list[int]  # Indexes in the batch.
    sightings: Sequence[Sighting] = ()
    firsts: Sequence[Sighting] = ()
    excluded: dict[int, str] = field(default_factory=dict)  # The reasons. None of these is new.

    @property
    def base(self) -> str | None:
        return self.parsed.batch.base or self.run.base

    @property
    def new_urls(self) -> Iterator[str]:
        return map(self.parsed.batch.texts.__getitem__, self.new)

    def __iter__(self) -> Iterator[Outcome]:
        new = set(self.new)
        return (self.at(index, index in new) for index in range(len(self.parsed.batch)))

    def at(self, index: int, is_new: bool) -> Outcome:
        batch, rules = self.parsed.batch, self.run.rules
        if self.sightings:
            sighting, first = self.sightings[index], self.firsts[index]
        else:
            sighting, first = Sighting.in_batch(self.name, batch, index, self.base), None
        if reason := self.excluded.get(index):
            return Outcome(sighting, rules, drop=Drop(None, reason))
        if is_new or index in batch.rejections:
            return Outcome(sighting, rules, rejection=batch.rejections.get(index))
        return Outcome(sighting, rules, first, in_filter=first is None)


class Run:
    """Says of each record whether it is new, a duplicate, excluded or rejected, and counts.

    Only a run that `explains` remembers where each URL was first seen, which takes far more memory.
    """

    def __init__(
        self,
        rules: Rules,
        base: str | None = None,
        explains: bool = False,
        scope: Scope | None = None,
    ) -> None:
        self.rules, self.base, self.explains, self.scope = rules, base, explains, scope or Scope()
        self.totals = Totals()

    def in_memory(
        self, batches: Iterable[tuple[str, Batch]], ahead: bool = False
    ) -> Iterator[Outcomes]:
        """Each batch comes with the name of its file. With `ahead`, a second process reads them."""
        seen: set[str | bytes] = {""}
        known: dict[str | bytes, Sighting] = {"": Sighting("", 0, "")}
        narrowing = self._narrowing()
        if narrowing and self.scope.needs_responses:
            batches, ahead = narrowing.read_ahead(batches), False
        for name, parsed in parsed_batches(batches, self.rules, self.base, ahead):
            batch, base = parsed.batch, parsed.batch.base or self.base
            keys = memory_keys(parsed)
            if self.explains:
                own = [Sighting.in_batch(name, batch, n, base) for n in range(len(batch))]
                firsts = firsts_of(keys, own, known)
                new = [index for index, first in enumerate(firsts) if first is own[index]]
                outcomes = Outcomes(self, name, parsed, new, own, firsts)
            else:
                outcomes = Outcomes(self, name, parsed, new_indexes(keys, seen))
            if narrowing:
                outcomes.excluded = narrowing.excluded(batch, keys, outcomes.new)
                outcomes.new = [n for n in outcomes.new if n not in outcomes.excluded]
            yield self._counted(outcomes)

    def through_filter(
        self, batches: Iterable[tuple[str, Batch]], seen: "SeenFilter | DeferredFilter"
    ) -> Generator[Outcomes, None, None]:
        """A batch is added to the filter only once the next is asked for."""
        from dedupsite.dedup.seen_filter import recorded_after

        narrowing = self._narrowing()
        for name, batch in batches:
            keyed = key_batch(batch, self.rules, self.base)
            excluded = narrowing.excluded_alone(batch) if narrowing else {}
            for index in excluded:  # A run with another scope must still get it.
                keyed.fingerprints[index] = b""
            with recorded_after(keyed, seen) as new:
                yield self._counted(Outcomes(self, name, keyed, new, excluded=excluded))

    def _narrowing(self) -> "Narrowing | None":
        if not self.scope:
            return None
        from dedupsite.dedup.narrowing import Narrowing

        return Narrowing(self.scope, self.rules, self.base)

    def _counted(self, outcomes: Outcomes) -> Outcomes:
        batch, new = outcomes.parsed.batch, len(outcomes.new)
        rejected, valid = sorted(batch.rejections), len(batch) - len(batch.rejections)
        duplicate = valid - new - len(outcomes.excluded)
        self.totals.add(new, duplicate, len(rejected), outcomes.parsed.notes)
        self.totals.excluded.update(outcomes.excluded.values())
        self.totals.add_rejections(outcomes.at(index, False) for index in rejected)
        return outcomes


def parsed_batches(
    batches: Iterable[tuple[str, Batch]], rules: Rules, base: str | None, ahead: bool = False
) -> Iterator[tuple[str, CanonicalBatch]]:
    """With `ahead`, a second process reads them."""

    def parse(batch: Batch) -> CanonicalBatch:
        return canonical_batch(batch, rules, batch.base or base)

    if not ahead:
        return ((name, parse(batch)) for name, batch in batches)
    from dedupsite.dedup.parallel.ahead import parsed_ahead

    return parsed_ahead(batches, parse)
