"""The seen-filter of `dedup --filter`."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.outputs import Output, Results
from dedupsite.cli.common.terminal import say

if TYPE_CHECKING:
    from dedupsite.dedup.deferred_filter import DeferredFilter
    from filters.seen.base import SeenFilter


def filter_for(
    url: str, out: Results, stack: ExitStack, afterwards: ExitStack
) -> "SeenFilter | DeferredFilter":
    """Unless the output is immediate, additions wait for `afterwards`, which ends after it."""
    if out.is_immediate:
        return stack.enter_context(_opened_filter(url))
    from dedupsite.dedup.deferred_filter import deferred

    return afterwards.enter_context(deferred(afterwards.enter_context(_opened_filter(url))))


def check_delivered(out: Results, report: Output | None, has_new: bool) -> None:
    """Call it between printing a batch and adding it to the filter."""
    if out.cut and report:  # Going on for its sake would record what nobody gets.
        say(f"dedupsite: the list's reader stopped early, so {report.name} was not completed")
        raise BrokenPipeError
    if has_new and out.is_immediate:
        out.sync()


@contextmanager
def _opened_filter(url: str) -> Iterator["SeenFilter"]:
    from filters import FilterError, open_filter

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
            try:
                seen = open_filter(url)
            except ValueError as error:
                raise CommandFailed(f"--filter: {error}") from None
            with seen:
                yield seen
    except FilterError as error:
        raise CommandFailed(str(error)) from None
