"""Results on standard output, and progress and summaries on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dedupsite.readers.outcomes import Outcome, Totals

SHOWN_REJECTIONS = 5


def write_out(text: str) -> None:
    """Write UTF-8 whatever the locale, and at once, since a pipe's reader may be waiting."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar(
    name: str, size: int | None, wanted: bool = True
) -> Iterator[Callable[[int], None]]:
    """Give a function that takes the bytes read so far. It draws only on a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(desc=name, total=size, unit="B", unit_scale=True, leave=False, delay=0.2) as bar:

        def advance(done: int) -> None:
            bar.update(done - bar.n)

        yield advance


def summarise(totals: Totals, first_rejections: list[Outcome]) -> None:
    for (file, line, _), _, _, reason in first_rejections:
        print(f"{file}, line {line}: {reason}", file=sys.stderr)
    if more := totals.rejected - len(first_rejections):
        print(f"... and {more:,} more; --report lists them all.", file=sys.stderr)
    print(totals, file=sys.stderr)
