"""Pages by cursor, which cost the same however deep they lie."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

PAGE_SIZE = 50

Key = tuple[int, ...]
# Takes a cursor, whether to go backward and a limit; gives the keys beyond it, the nearest first.
Source = Callable[[Key | None, bool, int], list[Key]]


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
    """`parts` follow each other in the order of `fields`: integers, of which the last is unique."""
    return page_from(source_of(parts, fields, descending), query, len(fields))


def page_from(source: Source, query: Mapping[str, Any], key_length: int) -> Page:
    """Return the page that the query's `after` or `before` names, or else the first."""
    before, after = (key_of(query.get(name), key_length) for name in ("before", "after"))
    backward = before is not None
    keys = source(before or after, backward, PAGE_SIZE + 1)
    more, keys = len(keys) > PAGE_SIZE, keys[:PAGE_SIZE]
    if not keys:
        return page_from(source, {}, key_length) if before or after else Page([], None, None)
    if backward:
        keys.reverse()
    has_before, has_after = (more, True) if backward else (after is not None, more)
    first, last = cursor_of(keys[0]), cursor_of(keys[-1])
    return Page(keys, first if has_before else None, last if has_after else None)


def source_of(parts: Sequence[QuerySet[Any]], fields: Sequence[str], descending: bool) -> Source:
    def keys_beyond(cursor: Key | None, backward: bool, most: int) -> list[Key]:
        keys, falling = list[Key](), descending != backward
        for part in reversed(parts) if backward else parts:
            ordered = part.order_by(*(f"-{name}" if falling else name for name in fields))
            for beyond in ranges_beyond(cursor, fields, "lt" if falling else "gt"):
                if len(keys) < most:
                    keys += ordered.filter(beyond).values_list(*fields)[: most - len(keys)]
        return keys

    return keys_beyond


def cursor_of(key: Key) -> str:
    return ".".join(map(str, key))


def key_of(cursor: str | None, length: int) -> Key | None:
    """Return None unless it is a cursor of that many numbers."""
    numbers = (cursor or "").split(".")
    if len(numbers) == length and all(re.fullmatch(r"-?[0-9]{1,19}", n) for n in numbers):
        return tuple(map(int, numbers))
    return None


def ranges_beyond(cursor: Key | None, fields: Sequence[str], comparison: str) -> list[Q]:
    """One plain index range for each field, nearest first. Databases plan their OR badly."""
    if cursor is None:
        return [Q()]
    return [
        Q(*zip(fields[:i], cursor, strict=False), (f"{fields[i]}__{comparison}", cursor[i]))
        for i in reversed(range(len(fields)))
    ]
