"""What can go wrong with a filter."""


class FilterError(Exception):
    """The filter cannot be opened or used. The message names the cause.

    If `add_many` fails midway, `answers` has those for the items before the failure.
    """

    answers: tuple[bool, ...] = ()


class CapacityWarning(RuntimeWarning):
    """A Bloom filter holds more than it was sized for, so it errs more often than was asked."""
