"""What can go wrong with a filter."""

from typing import Any


class FilterError(Exception):
    """The filter cannot be opened or used. The message names the cause.

    If `add_many` fails midway, `answers` has those for the items before the failure.
    """

    answers: tuple[Any, ...] = ()


class CapacityWarning(RuntimeWarning):
    """A Bloom filter holds more than it was sized for, so it errs more often than was asked."""
