"""The standard streams, and the progress and summaries that go to standard error."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from io import RawIOBase
from typing import TextIO

from dedupsite.dedup.outcomes import Totals
from dedupsite.dedup.progress import display
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from dedupsite.printable import printable_line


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


def has_piped_input() -> bool:
    """Say whether standard input is a pipe or a file. A terminal and /dev/null are no input."""
    try:
        return sys.stdin is not None and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, ValueError):
        return False


def say(line: object) -> None:
    """Print to standard error. If that is full or closed, the results still go out."""
    bars = sys.modules.get("tqdm") if sys.stderr.isatty() else None
    try:
        with bars.tqdm.external_write_mode(sys.stderr) if bars else nullcontext():
            # In one write, so that the lines of two processes do not mix.
            print(printable_line(str(line)) + "\n", end="", file=sys.stderr, flush=True)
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


@contextmanager
def showing_progress() -> Iterator[None]:
    """Draw the analysis's progress. Results are printed after it, so they do not tear the bar."""
    before = display.set(progress_bar if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        display.reset(before)


def summarise(totals: Totals) -> None:
    for outcome in totals.first_rejections:
        say(f"{outcome.sighting.file}, line {outcome.sighting.line}: {outcome.rejection}")
    if more := totals.rejected - len(totals.first_rejections):
        say(f"... and {more:,} more; --report lists them all.")
    for note, count in sorted(totals.notes.items()):
        say(f"Note on {count:,} of the records: {note}.")
    say(totals)
    for reason, count in totals.excluded.most_common():
        say(f"{count:>9,} {reason}")
    if totals.excluded and not totals.new + totals.duplicate:
        say(NOTHING_IN_SCOPE)
