"""The regular expressions whose matches are left out of a comparison."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from filters.messages import Message

if TYPE_CHECKING:
    import regex

MAX_PATTERNS, MAX_PATTERN_LENGTH = 100, 1000
MAX_SECONDS = 2  # For one line. Only a pattern that backtracks without end takes so long.


class BadPattern(ValueError):
    """The message names the pattern and the cause."""


class IgnoredText:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        """Raises BadPattern."""
        self.patterns = [*filter(None, patterns)]
        if len(self.patterns) > MAX_PATTERNS or any(
            len(pattern) > MAX_PATTERN_LENGTH for pattern in self.patterns
        ):
            raise BadPattern(
                Message(
                    "give at most {most} patterns, of up to {length} characters each",
                    most=MAX_PATTERNS,
                    length=f"{MAX_PATTERN_LENGTH:,}",
                )
            )
        self._compiled = [*map(_compiled, self.patterns)]

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def removed_from(self, text: str) -> str:
        """Raises BadPattern."""
        for pattern in self._compiled:
            try:
                text = pattern.sub("", text, timeout=MAX_SECONDS)
            except TimeoutError:
                raise BadPattern(
                    Message("the pattern {pattern} takes too long", pattern=pattern.pattern)
                ) from None
        return " ".join(text.split())


def _compiled(pattern: str) -> "regex.Pattern[str]":
    import regex  # Unlike `re`, it can give up.

    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
        raise BadPattern(
            Message(
                "{pattern} is no regular expression: {error}", pattern=pattern, error=str(error)
            )
        ) from None
