"""What became of each record, and its line in a report."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from filters.reasons import why_duplicate


class Sighting(NamedTuple):
    file: str
    line: int
    url: str


class Outcome(NamedTuple):
    """A record with its verdict: `first` is set for a duplicate, `rejection` for a rejection."""

    sighting: Sighting
    canonical: str | None = None
    first: Sighting | None = None
    rejection: str | None = None

    @property
    def status(self) -> str:
        return "rejected" if self.rejection else "duplicate" if self.first else "new"

    @property
    def reasons(self) -> list[str]:
        if self.first:
            return why_duplicate(self.sighting.url, self.first.url)
        return [self.rejection] if self.rejection else []

    def report_line(self) -> str:
        row = {
            **self.sighting._asdict(),
            "status": self.status,
            "canonical": self.canonical,
            "first": self.first._asdict() if self.first else None,
            "reason": ", ".join(self.reasons) or None,
        }
        return json.dumps(row, ensure_ascii=False) + "\n"


@dataclass
class Totals:
    new: int = 0
    duplicate: int = 0
    rejected: int = 0

    @property
    def records(self) -> int:
        return self.new + self.duplicate + self.rejected

    def add(self, new: int, duplicate: int, rejected: int) -> None:
        self.new += new
        self.duplicate += duplicate
        self.rejected += rejected

    def __str__(self) -> str:
        return (
            f"{self.records:,} records: {self.new:,} new, {self.duplicate:,} duplicate, "
            f"{self.rejected:,} rejected"
        )
