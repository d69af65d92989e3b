"""The standard streams, and the progress and summaries that go to standard error."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import RawIOBase
from typing import TextIO

from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.outcomes import Outcome, Sighting, Totals
from dedupsite.printable import printable_line
from filters.rules import Rules

SHOWN_REJECTIONS = 5


@contextmanager
def checked_stdout() -> Iterator[None]:
    """Raise OSError unless all that Django or argparse prints in the block is written."""
    # A closed stream's number would go to the next file opened, and the output into that file.
    if sys.stdout is None:
        sys.stdout = open(os.open(os.devnull, os.O_RDONLY), "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    # Under PYTHONUNBUFFERED, what a short write leaves over would be lost without an error.
    if isinstance(sys.stdout.buffer, RawIOBase):
        sys.stdout = open(sys.stdout.fileno(), "w", 1, sys.stdout.encoding, closefd=False)  # noqa: SIM115
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            _silence(sys.stdout)
            raise


def say(line: object) -> None:
    """Print to standard error. If that is full or closed, the results still go out."""
    try:
        print(printable_line(str(line)), file=sys.stderr, flush=True)
    except OSError:
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Python would try the stream again on exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_bar(name: str, unit: str, wanted: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Give a function that takes the amount done and the total. It draws only on a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from tqdm import tqdm

    label = printable_line(name)
    with tqdm(desc=label, unit=unit, unit_scale=True, leave=False, delay=0.2) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield advance


def summarise(totals: Totals, first_rejections: list[Outcome]) -> None:
    for outcome in first_rejections:
        say(f"{outcome.sighting.file}, line {outcome.sighting.line}: {outcome.rejection}")
    if more := totals.rejected - len(first_rejections):
        say(f"... and {more:,} more; --report lists them all.")
    for note, count in sorted(totals.notes.items()):
        say(f"Note on {count:,} of the records: {note}.")
    say(totals)


class Tally:
    """Gathers the summary of a run that stores nothing."""

    def __init__(self, rules: Rules, base: str | None) -> None:
        self._rules, self._base = rules, base
        self._totals = Totals()
        self._rejections: list[Outcome] = []

    def add(self, name: str, parsed: CanonicalBatch, new: int) -> None:
        batch, rejected = parsed.batch, parsed.batch.rejections
        self._totals.add(new, len(batch) - new - len(rejected), len(rejected), parsed.notes)
        for index in sorted(rejected)[: SHOWN_REJECTIONS - len(self._rejections)]:
            sighting = Sighting.in_batch(name, batch, index, self._base)
            self._rejections.append(Outcome(sighting, self._rules, rejection=rejected[index]))

    def say(self) -> None:
        summarise(self._totals, self._rejections)
