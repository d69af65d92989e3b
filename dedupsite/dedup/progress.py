"""Tells whoever shows it how far a long step has come, also where the step forks."""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

# Takes a step's name and unit, and gives a function that takes the amount done and the total.
Display = Callable[[str, str], AbstractContextManager[Callable[[int, int], None]]]
display = ContextVar[Display | None]("display", default=None)

_SLOTS = 512  # Each process counts in its own. Should two share one, the count is a little low.
_AMOUNT_PER_UPDATE = 20


@contextmanager
def progress(name: str, unit: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function that takes the amount that was done since its last call."""
    if not (total and (show := display.get())):
        yield lambda amount: None
        return
    counts, owner = memoryview(mmap.mmap(-1, 8 * _SLOTS)).cast("q"), os.getpid()
    unshown = 0

    def advance(amount: int) -> None:
        nonlocal unshown
        counts[(process := os.getpid()) % _SLOTS] += amount
        if process == owner and (unshown := unshown + amount) >= _AMOUNT_PER_UPDATE:
            unshown = 0
            update(min(sum(counts), total), total)

    with show(name, unit) as update:
        yield advance
