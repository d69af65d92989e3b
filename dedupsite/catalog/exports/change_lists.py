"""A comparison's lists: how they are stored, read back and given to the writers."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.models import ChangeList, Comparison
from dedupsite.catalog.records.documents import compressed, decompressed
from dedupsite.catalog.records.stream import CHANGED, ExportFailed
from dedupsite.writers import changes as written
from dedupsite.writers.tables import ColumnType, tab_line

BY_URL, BY_PAGE, BY_SITE = "url", "page", "site"
SITE_WIDE = "site-wide"  # The one kind of change in the list by site.
_COLUMNS: dict[str, Mapping[str, Any]] = {
    BY_URL: written.COLUMNS,
    BY_PAGE: written.PAGE_COLUMNS,
    BY_SITE: written.SITE_COLUMNS,
}
_CHARACTERS_A_LIST = 200_000


def packed_lists(
    comparison: Comparison, by: str, lines: Iterable[tuple[str, str]], counts: Counter[str]
) -> Iterator[ChangeList]:
    """Gather the lines of each change into rows to store, and add their number to `counts`."""
    held, sizes = defaultdict[str, list[str]](list), defaultdict[str, int](int)

    def closed(change: str) -> ChangeList:
        counts[change] += len(own := held.pop(change))
        sizes[change], packed = 0, compressed("".join(own))
        return ChangeList(
            comparison=comparison, by=by, change=change, last=counts[change], lines=packed
        )

    for change, line in lines:
        held[change].append(line)
        sizes[change] += len(line)
        if sizes[change] > _CHARACTERS_A_LIST:
            yield closed(change)
    yield from map(closed, list(held))


def counts_by(comparison: Comparison, by: str) -> dict[str, int] | None:
    """Return the length of each change's list, or None if the comparison has no such lists."""
    if by == BY_SITE:
        return None if comparison.site_changes is None else {SITE_WIDE: comparison.site_changes}
    counts: dict[str, int] | None = comparison.page_counts if by == BY_PAGE else comparison.counts
    return counts


def changes_after(
    comparison: Comparison, change: str, rank: int, by: str = BY_URL
) -> Iterator[dict[str, Any]]:
    """Yield the lines of one change, but for the first `rank`."""
    counts = counts_by(comparison, by)
    assert counts
    parts = comparison.lists.filter(by=by, change=change).order_by("last")
    while rank < counts[change]:
        if (part := parts.filter(last__gt=rank).first()) is None:
            raise ExportFailed(CHANGED)
        lines = decompressed(part.lines).split("\n")[:-1]
        yield from map(json.loads, islice(lines, len(lines) - (part.last - rank), None))
        rank = part.last


@dataclass
class ChangeTable(Table):
    """For the writers of exports. It can be gone through once."""

    changes: Iterable[dict[str, Any]] = ()
    by: str = BY_URL
    decided = False

    @property
    def length(self) -> int:
        return 0  # The writer notices if it has too many.

    @property
    def types(self) -> Mapping[str, ColumnType]:
        return _COLUMNS[self.by]

    @property
    def header(self) -> list[str]:
        return list(self.types)

    def rows(self) -> Iterator[list[Any]]:
        for cells in map(written.change_cells, self.changes):
            yield [cells.get(name) for name in self.types]

    def objects(self) -> Iterator[dict[str, Any]]:
        return iter(self.changes)

    def lines(self) -> Iterator[str]:
        if self.by == BY_SITE:
            return map(tab_line, self.rows())
        return map(written.change_line, self.changes)
