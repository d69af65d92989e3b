"""What goes into the learning, and what comes out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from filters.rules import Rules
from filters.rules.scopes import Parameter, Scope
from similarity.pages.verdicts import Verdict

# Gives those of the texts that exist, by number, some at a time.
Loader = Callable[[Iterable[int]], Iterable[Mapping[int, str]]]

_STATUS_COLUMNS = ("status", "status_code", "status code", "http_status")


class Address(NamedTuple):
    """A distinct URL, and the numbers of the texts that it gave. Examples name it by `label`."""

    label: Any
    canonical: str
    texts: list[int]
    verdicts: Sequence[Verdict] = ()  # What the analysis says of it, if it was fetched.
    has_content: bool = False  # The analysis read its main content, so it needs no text.


class Difference(NamedTuple):
    """A parameter, by its canonical name, or else a switch."""

    scope: Scope
    parameter: str = ""
    switch: str = ""

    @property
    def rules(self) -> Rules:
        if self.switch:
            return Rules(host_switches=frozenset([(self.switch, self.scope.host)]))
        name = self.parameter.translate({ord(c): f"%{ord(c):02X}" for c in "@,?"})
        return Rules(parameters=frozenset([Parameter(name, self.scope)]))


@dataclass
class Evidence:
    """It counts pairs of URLs that differ in the one thing, and their distinct pages."""

    pages: int = 0
    same: int = 0
    nearly: int = 0  # Those of `same` that differ in a few words.
    different: int = 0
    examples: list[tuple[Any, ...]] = field(default_factory=list)
    counter_examples: list[tuple[Any, ...]] = field(default_factory=list)
    hint: str = ""  # Why it is suspected, where there are no texts.


@dataclass
class Finding:
    difference: Difference
    evidence: Evidence
    saves: int = 0  # The URLs that this rule alone would make duplicates.

    @property
    def verified(self) -> bool:
        return not self.evidence.hint


def is_failure(columns: Mapping[str, Any]) -> bool:
    """Say whether a record's own columns tell that its text is not the page."""
    statuses = (str(value) for name, value in columns.items() if name.lower() in _STATUS_COLUMNS)
    return any(len(s) == 3 and s.isdecimal() and s[0] in "345" for s in statuses)
