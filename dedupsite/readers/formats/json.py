"""Finds the records in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count
from typing import Any

from dedupsite.readers.batch import AmbiguousInput, InputError
from dedupsite.readers.containers.chunks import numbered_lines
from dedupsite.readers.fields.document_columns import DOCUMENT_KEY, document_columns
from dedupsite.readers.fields.url_column import find_name, take_sample
from dedupsite.readers.fields.urls import is_full_url, is_path, is_url, trimmed
from dedupsite.readers.formats.har import read_har_entries
from dedupsite.readers.formats.json_groups import FOLDERS, ungrouped
from dedupsite.readers.formats.json_objects import TOO_DEEP, Entry, entry_of, read_entries
from dedupsite.readers.formats.json_stream import DECODER, OVERSIZED, JSONStream, too_deep
from dedupsite.readers.limits import MAX_DOCUMENT_RECORD_CHARS, MAX_RECORD_CHARS, MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import DOCUMENT_TOO_LARGE, TOO_LARGE, Record
from dedupsite.readers.storable import one_line, unused_name
from filters.batches import sliced
from filters.messages import Message, gettext_noop

_NOT_JSON = gettext_noop("not valid JSON")
_ID = re.compile(r"\d+|[0-9A-Fa-f-]{16,}")
# Counted for each field outside the lists, on top of its text, so that there are at most 2,048.
_FIELD_CHARS = MAX_RECORD_CHARS // 2048


def parsed_line(line: int, text: str) -> Entry:
    if len(text) > MAX_RECORD_CHARS:
        return _parsed_long_line(line, text)
    try:
        return entry_of(line, DECODER.decode(text.removesuffix(",")))
    except RecursionError:
        return Entry(line, text, {}, TOO_DEEP)
    except ValueError:
        return Entry(line, text, {}, _NOT_JSON)


def _parsed_long_line(line: int, text: str) -> Entry:
    """Only a document may make a line this long. Walking it keeps the rest within its bounds."""
    key = re.search(DOCUMENT_KEY, text)
    if not key:
        return Entry(line, text[:1000], {}, TOO_LARGE)
    if len(text) > MAX_DOCUMENT_RECORD_CHARS:
        cut = Entry(line, text[:1000], {json.loads(f'"{key[1]}"'): "…"}, DOCUMENT_TOO_LARGE)
        return _before_document(line, text[: min(key.end(), MIB)]) or cut
    stream = JSONStream(sliced(text, MIB))
    with suppress(InputError):
        value = stream.value()
        if stream.next_char() in ("", ","):
            return entry_of(line, value)
    return Entry(line, text[:1000], {}, _NOT_JSON)


def _before_document(line: int, start: str) -> Entry | None:
    """Read the fields up to the quote that opens a document, if a URL is among them."""
    for depth in range(1, 4):
        with suppress(ValueError, TypeError, RecursionError):
            inner = value = DECODER.decode(start + '"' + "}" * depth)
            for _ in range(depth - 1):
                inner = inner[next(reversed(inner))]
            inner[next(reversed(inner))] = OVERSIZED
            entry = entry_of(line, value)
            return entry if any(map(is_url, entry.cells())) else None
    return None


def read_json_lines(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    lines = ((n, trimmed(text)) for n, text in numbered_lines(chunks, MAX_DOCUMENT_RECORD_CHARS))
    kept = ((n, text) for n, text in lines if text and not text.startswith(("#", "// ", "```")))
    entries = (parsed_line(n, text) for n, text in kept)
    if part.sources:
        entries = (parsed_line(n, text)._replace(source=text.removesuffix(",")) for n, text in kept)
    return read_entries(ungrouped(entries, part), part)


def read_json(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    """Read an array, a run of objects, a HAR log, or the lists in an object that wraps them."""
    stream = JSONStream(chunks)
    document = _Document(stream, part)
    if stream.next_char() == "{" and (part.options.format == "har" or not stream.is_followed()):
        return document.wrapped()
    if part.options.format == "har":
        raise _not_har()
    return read_entries(ungrouped(document.top_level(), part), part)


def _not_har() -> AmbiguousInput:
    return AmbiguousInput(
        Message("the file is not har (no log.entries): change {--format}, or leave it out")
    )


class _Document:
    def __init__(self, stream: JSONStream, part: Part) -> None:
        self._stream, self._part = stream, part
        self._numbers = count(1)
        self._lists = 0
        self._held = self._held_documents = 0
        self._urls_listed = False

    def top_level(self) -> Iterator[Entry]:
        while first := self._stream.next_char():
            for _ in self._stream.items() if first == "[" else [None]:
                yield self._entry(next(self._numbers), self._stream.value())

    def wrapped(self) -> Iterator[Record]:
        loose: dict[str, Any] = {}
        while first := self._stream.next_char():
            if first != "{" or (loose and not self._lists):
                raise AmbiguousInput(
                    Message(
                        "the JSON goes on after its end: if it has a record a line, "
                        "use {--format} jsonl"
                    )
                )
            yield from self._walk("", loose)
        if not self._lists and self._part.options.format == "har":
            raise _not_har()
        entry = self._entry(1, loose)
        if not self._lists:
            if not loose:
                raise NoRecords(gettext_noop("the JSON is empty"))
            yield from read_entries(iter([entry]), self._part)
            return
        names = [name for name, value in entry.fields.items() if is_full_url(value)]
        if names and "log" not in loose and not self._part.options.column:
            self._part.warn(
                Message("passed over the URL in '{name}', which is outside the list", name=names[0])
            )

    def _entry(self, number: int, value: Any) -> Entry:
        entry = entry_of(number, value)
        if entry.rejection == TOO_DEEP:
            raise too_deep()
        return entry

    def _walk(self, path: str, loose: dict[str, Any]) -> Iterator[Record]:
        """Read the lists under an object, and gather its other fields in `loose`."""
        stream, keys = self._stream, self._stream.keys()
        for index, key in enumerate(keys):
            name, first = (path + key)[:1000], stream.next_char()
            if index == 0 and (is_full_url(key) or (_ID.fullmatch(key) and first != "[")):
                pairs = (_keyed(each, stream.value()) for each in chain([key], keys))
                yield from self._list(path.rstrip("."), pairs, loose, key)
            elif name == "log.entries" and first == "[":
                self._lists += 1
                self._part.found_format("har")
                values = ((next(self._numbers), stream.value()) for _ in stream.items())
                yield from read_har_entries(values, self._part)
            elif first == "[" and name != "log.pages":
                yield from self._list(name, (stream.value() for _ in stream.items()), loose, key)
            elif first == "{":
                inner: dict[str, Any] = {}
                yield from self._walk(name + ".", inner)
                self._keep(loose, key, inner)
            elif stream.is_document(name) and self._held_documents < 2:
                self._held_documents += 1
                loose[key] = stream.document()
            else:
                self._keep(loose, key, stream.value())

    def _keep(self, loose: dict[str, Any], key: str, value: Any) -> None:
        self._held += _FIELD_CHARS + len(key)
        self._held += 0 if isinstance(value, dict) else len(str(value))
        if self._held <= MAX_RECORD_CHARS:
            loose[key] = value
        elif not self._lists:
            self._part.warn(
                gettext_noop("passed over fields that are in no list, as there are too many")
            )

    def _list(
        self, name: str, values: Iterator[Any], loose: dict[str, Any], key: str
    ) -> Iterator[Record]:
        part = self._part
        tree = key in FOLDERS and "." not in (part.options.column or "")
        if tree and is_url(loose.get("url")) and not document_columns(loose):
            values = chain([dict(loose)], values)  # The root is a page too.
            del loose["url"]
        entries: Iterator[Entry] = map(self._entry, count(1), values)
        if (tree or not part.options.column) and not is_url(loose.get("url")):
            entries = ungrouped(entries, part, key)
        sample, entries = take_sample(entries, Entry.cells)
        wanted, shown = part.options.column, one_line(name, 60)
        linked = any(
            is_url(cell) or (part.options.base and is_path(cell))
            for entry in sample
            for cell in entry.cells()
        )
        worded = any(document_columns(entry.fields) for entry in sample)
        if part.options.format == "har":
            chosen = False
        elif wanted and (wanted + ".").startswith(name + "."):
            wanted, chosen = wanted[len(name) + 1 :] or None, bool(sample)
        elif wanted and not wanted.isdecimal():
            names = [field for entry in sample for field in entry.fields]
            cells = [
                cell for cell in (sample[0].cells() if sample else []) if isinstance(cell, str)
            ]
            chosen = bool(find_name(wanted, names or cells))
        else:
            # A record of its own, with the links that were found on its page.
            chosen = linked and not (is_url(loose.get("url")) and not sample[0].fields)
            # Beside URLs, or within a page, a list of texts is messages or comments.
            within = self._urls_listed or is_url(loose.get("url")) or document_columns(loose)
            chosen = chosen or (worded and not within and not name.startswith("log."))
        if not chosen:
            total = sum(1 for _ in entries)
            if total == len(sample) and not any(entry.rejection for entry in sample):
                self._keep(loose, key, [entry.value for entry in sample])
            if linked or worded or total > len(sample):
                part.warn(
                    Message(
                        "passed over the list '{shown}'; to read it, name it with {--column}",
                        shown=shown,
                    )
                )
            return
        if self._lists:
            part.warn(
                Message(
                    "also read the list '{shown}'; to read only one, name it with {--column}",
                    shown=shown,
                )
            )
        options = replace(part.options, column=wanted)
        inner = replace(part, options=options, leads=part.leads and not self._lists)
        self._lists += 1
        self._urls_listed |= not worded
        renumbered = (entry._replace(line=next(self._numbers)) for entry in entries)
        yield from read_entries(renumbered, inner, one_line(name) or "url")


def _keyed(key: str, value: Any) -> dict[str, Any]:
    """Make a record of one member of an object whose keys are URLs or ids."""
    fields = value if isinstance(value, dict) else {"value": value}
    own = "url" if is_url(key) else "key"
    return {own: key, **{unused_name(name, [own]): item for name, item in fields.items()}}
