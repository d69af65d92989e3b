"""Pages by cursor, which cost the same however deep they lie."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from dedupsite.catalog.models import Upload

PAGE_SIZE = 50
_SPANS_A_QUERY = 200

Key = tuple[int, ...]


@dataclass
class Page:
    """The sort keys of a page's rows, and the cursors of the pages beside it, if there are any."""

    keys: list[Key]
    before: str | None
    after: str | None

    @property
    def ids(self) -> list[int]:
        return [key[-1] for key in self.keys]


def page_of(
    parts: Sequence[QuerySet[Any]],
    query: Mapping[str, Any],
    fields: Sequence[str] = ("place",),
    descending: bool = False,
) -> Page:
    """Return the page that the query's `after` or `before` names, or else the first.

    `parts` follow each other in the order of `fields`: integers, of which the last is unique.
    """
    before, after = _cursor(query.get("before"), fields), _cursor(query.get("after"), fields)
    backward = before is not None
    ordered = parts[::-1] if backward else parts
    keys = keys_beyond(ordered, before or after, fields, descending != backward, PAGE_SIZE + 1)
    more, keys = len(keys) > PAGE_SIZE, keys[:PAGE_SIZE]
    if not keys:
        return page_of(parts, {}, fields, descending) if before or after else Page([], None, None)
    if backward:
        keys.reverse()
    has_before, has_after = (more, True) if backward else (after is not None, more)
    first, last = (".".join(map(str, key)) for key in (keys[0], keys[-1]))
    return Page(keys, first if has_before else None, last if has_after else None)


def page_of_places(places: Sequence[int], query: Mapping[str, Any]) -> Page:
    """The same, for places that are in memory and in order."""
    start = 0
    if before := _cursor(query.get("before"), ["place"]):
        start = max(0, bisect_left(places, before[0]) - PAGE_SIZE)
    elif (after := _cursor(query.get("after"), ["place"])) and places and after[0] < places[-1]:
        start = bisect_right(places, after[0])
    shown = places[start : start + PAGE_SIZE]
    more = start + PAGE_SIZE < len(places)
    return Page(
        [(p,) for p in shown], str(shown[0]) if start else None, str(shown[-1]) if more else None
    )


def keys_beyond(
    parts: Sequence[QuerySet[Any]],
    cursor: Key | None,
    fields: Sequence[str],
    descending: bool,
    most: int,
) -> list[Key]:
    """Return the sort keys of the rows that follow the cursor, from one part after another."""
    keys: list[Key] = []
    for part in parts:
        ordered = part.order_by(*(f"-{name}" if descending else name for name in fields))
        for beyond in _ranges_beyond(cursor, fields, "lt" if descending else "gt"):
            if len(keys) < most:
                keys += ordered.filter(beyond).values_list(*fields)[: most - len(keys)]
    return keys


def within_upload(rows: QuerySet[Any], upload: Upload) -> list[QuerySet[Any]]:
    """Narrow rows that have a place to the upload's spans, as parts for `page_of`."""
    spans = list(upload.spans.order_by("last_place").values_list("first_place", "last_place"))
    groups = (spans[i : i + _SPANS_A_QUERY] for i in range(0, len(spans), _SPANS_A_QUERY))
    return [
        rows.filter(Q(*(("place__range", span) for span in group), _connector=Q.OR))
        for group in groups
    ]


def _cursor(text: str | None, fields: Sequence[str]) -> Key | None:
    numbers = (text or "").split(".")
    if len(numbers) == len(fields) and all(re.fullmatch(r"-?[0-9]{1,19}", n) for n in numbers):
        return tuple(map(int, numbers))
    return None


def _ranges_beyond(cursor: Key | None, fields: Sequence[str], comparison: str) -> list[Q]:
    """One plain index range for each field, nearest first. Databases plan their OR badly."""
    if cursor is None:
        return [Q()]
    return [
        Q(*zip(fields[:i], cursor, strict=False), (f"{fields[i]}__{comparison}", cursor[i]))
        for i in reversed(range(len(fields)))
    ]
