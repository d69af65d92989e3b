"""What one crawl tells the next: rules, traps and copy forms.

Only the rules decide fingerprints. The rest decides which requests a crawler makes.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from filters.rules import Rules
from filters.rules.copies import CopyForm, joined
from filters.traps import CALENDAR, Trap, Traps, parts_of, this_month
from filters.urls.canonical import canonical_url, host_of


@dataclass(frozen=True)
class Advice:
    rules: Rules = field(default_factory=Rules)
    traps: frozenset[Trap] = frozenset()
    copies: frozenset[CopyForm] = frozenset()

    def union(self, other: "Advice") -> "Advice":
        """Of two traps with one pattern comes one that leaves open what either did."""
        return Advice(
            self.rules.union(other.rules),
            merged_traps([*self.traps, *other.traps]),
            self.copies | other.copies,
        )

    def trap_of(self, url: str) -> Trap | None:
        """Return the trap that catches it. Raises InvalidURL.

        Months fill up after a crawl, so a calendar is open from its `low` until the present.
        """
        for spelling in (canonical_url(url), self.rules.canonical(url)) if self.traps else ():
            if trap := self._traps.catching(spelling):
                return trap
        return None

    def original_of(self, url: str) -> str | None:
        """Return the URL to fetch in its place, if it has a copy form. Raises InvalidURL."""
        if not self.copies:
            return None
        canonical = canonical_url(url)
        if "#" in canonical:  # A route can be another page.
            return None
        given = now = parts_of(canonical)[0], parts_of(url)[1]
        for form in self._copies_by_host.get(host_of(canonical), ()):
            now = form.original_of(*now) or now
        return None if now == given else joined(*now)

    @cached_property
    def _traps(self) -> Traps:
        return Traps(
            trap.leaving(this_month()) if trap.kind == CALENDAR else trap for trap in self.traps
        )

    @cached_property
    def _copies_by_host(self) -> dict[str, list[CopyForm]]:
        by_host: dict[str, list[CopyForm]] = {}
        for form in sorted(self.copies):
            by_host.setdefault(host_of(form.copy), []).append(form)
        return by_host


def merged_traps(traps: Iterable[Trap]) -> frozenset[Trap]:
    merged: dict[tuple[str, str], Trap] = {}
    for trap in traps:
        key = trap.kind, trap.pattern
        merged[key] = merged.get(key, trap).leaving(trap.low, trap.high)
    return frozenset(merged.values())
