"""Results on standard output, and progress and summaries on standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from dedupsite.readers.keys import CanonicalBatch
from dedupsite.readers.outcomes import Outcome, Sighting, Totals
from filters.rules import Rules

SHOWN_REJECTIONS = 5


def write_out(text: str) -> None:
    """Write UTF-8 whatever the locale, and at once, since a pipe's reader may be waiting."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def write_lines(lines: Iterable[str]) -> None:
    rest = iter(lines)
    while some := list(islice(rest, 10_000)):
        write_out("\n".join(some) + "\n")


def say(line: object) -> None:
    """Print to standard error. Names from files cannot smuggle in terminal codes."""
    print(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", str(line)), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(name: str, unit: str, wanted: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Give a function that takes the amount done and the total. It draws only on a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done, total: None
        return
    from tqdm import tqdm

    with tqdm(desc=name, unit=unit, unit_scale=True, leave=False, delay=0.2) as bar:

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
