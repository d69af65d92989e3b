"""Shares the work on a WARC file's captures with other processes, in runs of consecutive ones.

One process reads the file, and turns the runs that no helper takes into records itself. What a
capture warns of or spends counts when its turn comes, so the result is that of a single process.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from dedupsite.readers.fields.headers import Headers
from dedupsite.readers.formats.warc_responses import capture_record
from dedupsite.readers.limits import MIB, Allowance
from dedupsite.readers.options import Reading, ReadOptions
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record

T = TypeVar("T")
_WINDOW_BYTES = 16 * MIB  # How far the reader goes on while a helper has the earliest run.
_MAX_RESULT_BYTES = 4 * MIB  # A small run may unpack to any size. Its rest then waits its turn.
_ENTRY_BYTES = 1024  # About what an entry's objects take, besides its block.


class Capture(NamedTuple):
    number: int
    url: str
    headers: Headers
    block: bytes


class Run(NamedTuple):
    wanted: dict[str, bool]  # As `Part` has them.
    captures: list[Capture]


class Result(NamedTuple):
    record: Record
    unpacked: int  # The bytes that it takes from the allowance.
    warnings: list[tuple[str, str]]  # Each with its kind.


class Helpers(Protocol):
    run_bytes: int  # A run that is worth sending.

    def offer(self, run: Run) -> int | None:
        """Return a ticket for its results, or None if every helper has enough to do."""

    def results(self, ticket: int, wait: bool) -> list[Result] | None:
        """Return what `results_of` gave, or None if that has yet to come. A lost run gives []."""


@dataclass
class _NotingPart(Part):
    noted: list[tuple[str, str]] = field(default_factory=list)

    def warn(self, message: str, kind: str = "") -> None:
        self.noted.append((message, kind))


def results_of(run: Run) -> list[Result]:
    """Return those of its first captures, and usually of all. It has no effect on any `Part`."""
    results, size = list[Result](), 0
    part = _NotingPart(ReadOptions(), Reading(), Allowance())
    vars(part).update(run.wanted)
    with suppress(Exception):  # The reader meets the error again, in its turn.
        for capture in run.captures:
            before, part.noted = part.allowance.spent, []
            record = _record_of(capture, part)
            results.append(Result(record, part.allowance.spent - before, part.noted))
            if (size := size + record_size(record)) + part.allowance.spent > _MAX_RESULT_BYTES:
                break
    return results


def _record_of(capture: Capture, part: Part) -> Record:
    # In an empty context, the page goes to no `page_parser`, which would share it out again.
    return Context().run(capture_record, *capture, part)


def record_size(record: Record) -> int:
    """A small block may unpack to a large document."""
    document = record.detail and record.detail.document
    response = record.detail and record.detail.response
    return (len(document.text) if document else 0) + (len(response.outline) if response else 0)


def with_records(
    entries: Iterable[tuple[T, int, Capture | None]], part: Part
) -> Iterator[tuple[T, Record | None]]:
    """Each entry is anything, its size, and perhaps a capture. Yield them in order, with records.

    An error of `entries` is raised after all that came before it.
    """
    if part.helpers and (part.texts or part.responses):  # Otherwise sending is the larger job.
        return _shared(entries, part, part.helpers)
    return ((entry, capture and _record_of(capture, part)) for entry, _, capture in entries)


@dataclass
class _Pending:
    size: int = 0
    captures: list[Capture] = field(default_factory=list)
    ticket: int | None = None
    results: list[Result] | None = None


def _shared(
    entries: Iterable[tuple[T, int, Capture | None]], part: Part, helpers: Helpers
) -> Iterator[tuple[T, Record | None]]:
    wanted = {name: getattr(part, name) for name in ("texts", "responses", "link_lists")}
    window = deque[tuple[_Pending, list[tuple[T, Capture | None]]]]()
    source, held, ended = iter(entries), 0, False
    failure: Exception | None = None
    while not ended:
        pending, own = _Pending(), list[tuple[T, Capture | None]]()
        try:
            while pending.size < helpers.run_bytes:
                entry, size, capture = next(source)
                own.append((entry, capture))
                pending.captures += [capture] if capture else []
                pending.size += size + _ENTRY_BYTES
        except Exception as error:
            ended, failure = True, None if isinstance(error, StopIteration) else error
        run = Run(wanted, pending.captures)
        # With nothing left to read, this process is the one that is free.
        pending.ticket = None if ended or not run.captures else helpers.offer(run)
        if pending.ticket is None:
            pending.results = results_of(run)
            pending.size += sum(record_size(result.record) for result in pending.results)
        window.append((pending, own))
        held += pending.size
        while window:
            first, its_entries = window[0]
            if first.ticket is not None:
                wait = ended or (held > _WINDOW_BYTES and len(window) > 1)
                first.results = helpers.results(first.ticket, wait)
            if first.results is None:
                break
            window.popleft()
            held -= first.size
            yield from _in_turn(its_entries, iter(first.results), part)
    if failure:
        raise failure


def _in_turn(
    entries: list[tuple[T, Capture | None]], results: Iterator[Result], part: Part
) -> Iterator[tuple[T, Record | None]]:
    for entry, capture in entries:
        if capture and (result := next(results, None)):
            part.allowance.spend(result.unpacked)
            for warning in result.warnings:
                part.warn(*warning)
            yield entry, result.record
        else:
            yield entry, capture and _record_of(capture, part)
