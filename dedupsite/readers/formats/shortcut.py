"""A link saved as a file: `.url` on Windows, `.desktop` on Linux, `.webloc` on macOS."""

from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import MAX_URL_BYTES
from dedupsite.readers.containers.chunks import numbered_lines
from dedupsite.readers.fields.urls import trimmed
from dedupsite.readers.formats.xml import restored, text_elements
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record, sampled

_SECTIONS = ("[internetshortcut]", "[desktop entry]")


def read_shortcut(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    first = next(chunks, "")
    read = _in_property_list if trimmed(first).startswith("<") else _in_sections
    return sampled(read(chain([first], chunks), part), "url", part)


def _in_sections(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    """configparser would refuse the repeated sections of shortcuts that were joined together."""
    section = ""
    for number, line in numbered_lines(chunks, 2 * MAX_URL_BYTES):
        name, _, value = trimmed(line).partition("=")
        if name.startswith("["):
            section = name.lower()
        elif section in _SECTIONS and name.strip().lower() in ("url", "url[$e]"):
            yield Record(number, value)


def _in_property_list(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    """Safari's bookmarks are such a list too."""
    number, key = 0, ""
    for path, _, text in text_elements(chunks, part):
        if path[-1] == "string" and key in ("URL", "URLString"):
            number += 1
            yield Record(number, restored(text))
        key = text if path[-1] == "key" else ""
