"""Opens the groups and folders of a JSON file, whose records are inside them."""

from collections.abc import Iterable, Iterator
from typing import Any

from dedupsite.readers.fields.document_columns import document_columns
from dedupsite.readers.fields.url_column import name_rank
from dedupsite.readers.fields.urls import is_full_url, is_url
from dedupsite.readers.formats.json_objects import Entry, entry_of
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import one_line
from filters.messages import Message

_FOLDERS = ("children", "nodes", "subpages", "folders")


def ungrouped(entries: Iterable[Entry], part: Part, key: str = "") -> Iterator[Entry]:
    """An object with a URL of its own stays a record, and its lists are only that page's links."""
    for entry in entries:
        inner = key in _FOLDERS and bool(entry.fields)  # Empty folders stand beside the links.
        if not entry.rejection and (inner or list in map(type, entry.fields.values())):
            yield from _opened(entry, part, inner)
        else:
            yield entry


def _opened(entry: Entry, part: Part, inner: bool = False) -> Iterator[Entry]:
    fields, wanted = entry.fields, part.options.column
    lists = {name: value for name, value in fields.items() if isinstance(value, list)}
    own = [n for n, v in fields.items() if isinstance(v, str) and v and _is_its_url(n, v, wanted)]
    if own or document_columns(fields):
        folders = [name for name in lists if name in _FOLDERS and _holds_urls(lists[name])]
        for name in lists.keys() & {"urls"} if own else ():
            passed = Message(
                "passed over the list '{shown}'; to read it, name it with {--column}", shown=name
            )
            part.warn(passed)
        yield entry._replace(fields={n: v for n, v in fields.items() if n not in folders})
    else:
        folders = [name for name in lists if name == wanted or _holds_urls(lists[name])]
        folders = (
            [n for n in folders if n == wanted]
            or [n for n in folders if name_rank(n) >= 2]
            or folders
        )
        empty = any(not v and (name_rank(n) >= 2 or n in _FOLDERS) for n, v in lists.items())
        if not (folders or empty or inner):
            yield entry
    about = {name: value for name, value in fields.items() if name not in lists and name not in own}
    for name in folders:
        for item in lists[name]:
            if isinstance(item, dict):
                yield from _opened(entry_of(entry.line, item), part, inner=True)
            else:
                column = name if name == wanted else "url"
                group = {f"group {one_line(key)}": value for key, value in about.items()}
                yield entry_of(entry.line, {column: item} | group)


def _is_its_url(name: str, value: str, wanted: str | None) -> bool:
    if wanted:
        return name.casefold() == wanted.casefold()
    return name_rank(name) >= 2 or (is_full_url(value) and "icon" not in name.lower())


def _holds_urls(items: list[Any]) -> bool:
    """Its depth is bounded, since its entry was not rejected."""
    return any(
        any(is_full_url(v) or (isinstance(v, list) and _holds_urls(v)) for v in item.values())
        if isinstance(item, dict)
        else is_full_url(item) or (is_url(item) and "/" in item)
        for item in items
    )
