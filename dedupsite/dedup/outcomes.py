"""What became of each record, and its line in a report."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from dedupsite.dedup.keys import NO_BODY, NO_SCHEME, is_request, notes_on
from dedupsite.readers.batch import UNKNOWN_BODY, Batch, Detail
from filters import canonical_url
from filters.messages import gettext_noop
from filters.rules import Rules
from filters.rules.reasons import IDENTICAL, by_rule, why_duplicate
from filters.urls.absolute import absolute_url

NO_DETAIL = Detail({})
SHOWN_REJECTIONS = 5
SAME_TEXT = gettext_noop("same text")


def file_label(name: str, part: str) -> str:
    return f"{name}/{part}" if part else name


REQUEST_COLUMNS = ("method", "request body", "request type")  # The readers know these names.


def request_cells(detail: Detail) -> dict[str, str]:
    body = detail.body.decode(errors="backslashreplace")
    return dict(zip(REQUEST_COLUMNS, (detail.method, body, detail.content_type), strict=True))


class Sighting(NamedTuple):
    """A record, with all that is needed to say how it differs from another."""

    file: str
    line: int
    url: str
    base: str | None = None
    detail: Detail = NO_DETAIL

    @classmethod
    def in_batch(cls, name: str, batch: Batch, index: int, base: str | None) -> "Sighting":
        """Without its document or columns, which would only fill memory, but for a needed id."""
        detail = batch.details.get(index, NO_DETAIL)
        if not batch.texts[index] and "id" in detail.columns:
            detail = Detail({"id": detail.columns["id"]})
        else:
            detail = (
                detail._replace(columns={}, document=None, response=None)
                if is_request(detail)
                else NO_DETAIL
            )
        return cls(
            file_label(name, batch.part), batch.lines[index], batch.texts[index], base, detail
        )

    @property
    def address(self) -> str:
        return self.url and absolute_url(self.url, self.base)

    @property
    def identifier(self) -> Any:
        """The record's own id, or failing that its URL, or where it stood."""
        given = next((v for name, v in self.detail.columns.items() if name.lower() == "id"), None)
        return (self.url or f"{self.file}:{self.line}") if given in (None, "") else given

    @property
    def where(self) -> dict[str, Any]:
        where = {"file": self.file, "line": self.line, "url": self.url}
        if not self.url and "id" in self.detail.columns:
            where["id"] = self.detail.columns["id"]
        return where


class Drop(NamedTuple):
    """Why a new record was not kept, and the kept one that stands for it, unless it is excluded."""

    stand_in: Sighting | None
    reason: str


class Outcome(NamedTuple):
    """What became of a record. It is new, unless one of the fields after `rules` says otherwise."""

    sighting: Sighting
    rules: Rules
    first: Sighting | None = None
    rejection: str | None = None
    in_filter: bool = False  # A seen-filter knew it, and cannot say from where.
    drop: Drop | None = None
    doubt: str = ""  # Why a new one could not be judged.
    remarks: tuple[str, ...] = ()  # More notes, which do not change the status.
    kind: str | None = None  # Of its page, "" if that is not known, and None if none was judged.

    @property
    def status(self) -> str:
        if self.drop:
            return "dropped" if self.drop.stand_in else "excluded"
        if self.rejection:
            return "rejected"
        return "duplicate" if self.first or self.in_filter else "new"

    @property
    def canonical(self) -> str | None:
        if self.rejection:
            return None
        return self.sighting.url and self.rules.canonical(self.sighting.address)

    @property
    def notes(self) -> list[str]:
        if self.rejection:
            return []
        unknown = self.sighting.detail.content_type == UNKNOWN_BODY
        return (
            notes_on(self.sighting.url, self.sighting.base) + [NO_BODY] * unknown + [*self.remarks]
        )

    @property
    def reasons(self) -> list[str]:
        this, first = self.sighting, self.first
        if self.drop:
            return [self.drop.reason]
        if self.in_filter:
            return ["seen by the filter"]
        if first is None:
            return list(filter(None, [self.rejection or self.doubt]))
        if not this.url:
            return [SAME_TEXT]
        reasons = why_duplicate(this.address, first.address, self.rules)
        if this.url != first.url and (this.url, first.url) != (this.address, first.address):
            left_out = [s.address.removesuffix(s.url.lstrip("/")) for s in (this, first)]
            if left_out[0] != left_out[1] or reasons == [IDENTICAL]:
                reasons.append(gettext_noop("scheme or host left out"))
        if this.detail.body != first.detail.body:
            reasons.append(gettext_noop("body spelling"))
        return [reason for reason in reasons if reason != IDENTICAL] or [IDENTICAL]

    def report_row(self) -> dict[str, Any]:
        first = self.drop.stand_in if self.drop else self.first
        row = {
            **self.sighting.where,
            "status": self.status,
            "canonical": self.canonical,
            "first": first.where if first else None,
            "reason": ", ".join(self.reasons) or None,
        }
        if self.kind is not None:
            row["kind"] = self.kind or None
        if is_request(self.sighting.detail):
            row["method"] = self.sighting.detail.method
        if notes := self.notes:
            row["note"] = "; ".join(notes)
        return row

    def report_line(self) -> str:
        return json.dumps(self.report_row(), ensure_ascii=False) + "\n"


@dataclass
class Totals:
    new: int = 0
    duplicate: int = 0
    rejected: int = 0
    excluded: Counter[str] = field(default_factory=Counter)  # By reason.
    notes: Counter[str] = field(default_factory=Counter)
    first_rejections: list[Outcome] = field(default_factory=list)

    @property
    def records(self) -> int:
        return self.new + self.duplicate + self.excluded.total() + self.rejected

    def add(self, new: int, duplicate: int, rejected: int, notes: Mapping[str, int]) -> None:
        self.new += new
        self.duplicate += duplicate
        self.rejected += rejected
        self.notes.update(notes)

    def add_rejections(self, outcomes: Iterable[Outcome]) -> None:
        self.first_rejections += islice(outcomes, SHOWN_REJECTIONS - len(self.first_rejections))

    def __str__(self) -> str:
        excluded = f"{self.excluded.total():,} excluded, " if self.excluded else ""
        return (
            f"{self.records:,} record{'s' * (self.records != 1)}: {self.new:,} new, "
            f"{self.duplicate:,} duplicate, {excluded}{self.rejected:,} rejected"
        )


def steps_of(text: str, rules: Rules) -> list[tuple[list[str], str]]:
    """Return what each step changed and its result, the text itself first. Raises InvalidURL."""
    steps = [([gettext_noop("as written")], text)]
    if (url := absolute_url(text)) != text:
        steps.append(([NO_SCHEME], url))
    if (canonical := canonical_url(url)) != url:
        steps.append((why_duplicate(url, canonical), canonical))
    return steps + [([by_rule(label)], result) for label, result in rules.trace(url)]
