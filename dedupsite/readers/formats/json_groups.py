"""Opens the groups and folders of a JSON file, whose records are inside them."""

from collections.abc import Iterable, Iterator
from typing import Any

from dedupsite.readers.fields.document_columns import document_columns
from dedupsite.readers.fields.url_column import ABOUT_A_PAGE, name_rank
from dedupsite.readers.fields.urls import is_full_url, is_link, is_url
from dedupsite.readers.formats.json_objects import Entry, entry_of
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import one_line
from filters.messages import Message

FOLDERS = ("children", "nodes", "subpages", "folders")
_MAYBE_FOLDERS = ("items", "pages", "bookmarks")


def ungrouped(entries: Iterable[Entry], part: Part, key: str = "") -> Iterator[Entry]:
    """An object with a URL of its own stays a record, and its lists are only that page's links."""
    for entry in entries:
        inner = key in FOLDERS and bool(entry.fields)  # Empty folders stand beside the links.
        if not entry.rejection and (inner or list in map(type, entry.fields.values())):
            yield from _opened(entry, part, inner)
        else:
            yield entry


def _opened(entry: Entry, part: Part, inner: bool = False) -> Iterator[Entry]:
    fields, wanted = entry.fields, part.options.column
    lists = {name: value for name, value in fields.items() if isinstance(value, list)}
    own = [n for n, v in fields.items() if isinstance(v, str) and v and _is_its_url(n, v, wanted)]
    listed = [n for n, items in lists.items() if name_rank(n) >= 2 and _holds_urls(items, n)]
    if listed and not wanted:  # A group's name, site or picture is not what it lists.
        least = max(map(name_rank, listed))
        own = [
            n
            for n in own
            if name_rank(n) == 3
            or n in ("href", "link")
            or (is_link(fields[n]) and (least < 3 or name_rank(n) == 2))
        ]
    if own or document_columns(fields):
        folders = [n for n, v in lists.items() if _is_folder(n, v, fields) and _holds_urls(v)]
        for name in lists.keys() & {"urls"} if own else ():
            passed = Message(
                "passed over the list '{shown}'; to read it, name it with {--column}", shown=name
            )
            part.warn(passed)
        yield entry._replace(fields={n: v for n, v in fields.items() if n not in folders})
    else:
        folders = [name for name in lists if name == wanted or _holds_urls(lists[name], name)]
        if any(name_rank(n) == 3 or is_url(v) for n, v in fields.items() if n not in lists):
            folders = [name for name in folders if name == wanted or not ABOUT_A_PAGE(name)]
        if chosen := [wanted] * (wanted in folders) or listed:
            folders = [name for name in folders if name in chosen or name in FOLDERS]
        empty = any(not v and (name_rank(n) >= 2 or n in FOLDERS) for n, v in lists.items())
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


def _is_folder(name: str, items: list[Any], parent: dict[str, Any]) -> bool:
    """Under a vaguer name, only objects with their parent's fields are its subpages."""
    return name in FOLDERS or (
        name in _MAYBE_FOLDERS
        and all(isinstance(item, dict) and item.keys() <= parent.keys() for item in items)
    )


def _holds_urls(items: list[Any], name: str = "") -> bool:
    """Its depth is bounded, since its entry was not rejected."""
    return any(
        any(is_full_url(v) or (isinstance(v, list) and _holds_urls(v)) for v in item.values())
        if isinstance(item, dict)
        else is_full_url(item) or (is_url(item) and ("/" in item or name_rank(name) == 3))
        for item in items
    )
