"""Results on standard output, and progress and summaries on standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dedupsite.readers.outcomes import Outcome, Totals

SHOWN_REJECTIONS = 5


def write_out(text: str) -> None:
    """Write UTF-8 whatever the locale, and at once, since a pipe's reader may be waiting."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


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
