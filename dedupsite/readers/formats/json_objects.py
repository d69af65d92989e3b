"""JSON values to records: nested fields become dotted columns."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from dedupsite.readers.batch import Detail
from dedupsite.readers.fields.document_columns import document_columns, document_role
from dedupsite.readers.fields.documents import with_column_document, without_large_bodies
from dedupsite.readers.fields.large_pages import OMITTED, is_response_body
from dedupsite.readers.fields.requests import Requests
from dedupsite.readers.fields.url_column import choose_column, is_own_url, take_sample
from dedupsite.readers.fields.urls import is_link
from dedupsite.readers.formats.json_stream import OVERSIZED
from dedupsite.readers.formats.tables import Row, read_table
from dedupsite.readers.limits import MAX_DEPTH, MAX_TABLE_COLUMNS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import (
    TOO_LARGE,
    Record,
    one_for_each_url,
    unreadable,
)
from dedupsite.readers.storable import SURROGATE, one_line, storable_value, unused_name
from filters.messages import Message, gettext_noop

TOO_DEEP = gettext_noop("nested more than 64 levels deep")
_NO_FIELD = gettext_noop("the record lacks the URL's field")
_NO_TEXT = gettext_noop("the record has neither a URL nor a text")
_NOT_TEXT = gettext_noop("the URL's field is not text")


class Entry(NamedTuple):
    """A value with its fields flattened. One that could not be parsed has its source as `value`."""

    line: int
    value: Any
    fields: dict[str, Any]
    rejection: str | None = None
    source: str = ""  # Its line as written, if it had one and that is wanted.

    def cells(self) -> list[Any]:
        if self.fields:
            return list(self.fields.values())
        return self.value if isinstance(self.value, list) else [self.value]


class _Unusable(Exception):
    pass


def entry_of(line: int, value: Any) -> Entry:
    fields: dict[str, Any] = {}
    try:
        if isinstance(value, dict):
            _flatten(value, "", fields, 1)
        else:
            _check(value, 0)
    except _Unusable as error:
        return Entry(line, "" if fields else "…", fields, str(error))
    return Entry(line, value, fields)


def _flatten(value: dict[str, Any], prefix: str, fields: dict[str, Any], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _Unusable(TOO_DEEP)
    for key, item in value.items():
        name = prefix + key
        if not name or len(name) > 200 or not name.isprintable():
            name = one_line(name) or "unnamed"
        if isinstance(item, dict) and item:
            _flatten(item, name + ".", fields, depth + 1)
            continue
        if item is OVERSIZED and (
            document_role(name) or is_response_body(name, value.get("method"))
        ):
            item = OMITTED
        if not isinstance(item, str):
            _check(item, depth)
        if len(fields) >= MAX_TABLE_COLUMNS:
            raise _Unusable(gettext_noop("more than 16,384 cells"))
        fields[unused_name(name, fields) if name in fields else name] = item


def _check(value: Any, depth: int) -> None:
    if value is OVERSIZED:
        raise _Unusable(TOO_LARGE)
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise _Unusable(TOO_DEEP)
        for item in value.values() if isinstance(value, dict) else value:
            _check(item, depth + 1)


def read_entries(entries: Iterator[Entry], part: Part, name: str = "url") -> Iterator[Record]:
    """Yield a record for every entry, whether they are objects, rows or bare strings.

    Bare strings make one column, called `name`.
    """
    sample, entries = take_sample(entries, Entry.cells)
    if not sample:
        raise NoRecords(gettext_noop("the JSON is empty"))
    usable = [entry for entry in sample if not entry.rejection]
    if not usable and not any(entry.fields for entry in sample):
        raise NoRecords(
            Message(
                "no JSON record can be read; line {line}: {cause}",
                line=sample[0].line,
                cause=sample[0].rejection,
            )
        )
    if sum(isinstance(entry.value, list) for entry in usable) > len(usable) / 2:
        yield from read_table(map(_as_row, entries), part)
        return
    rows = [entry.fields for entry in sample if entry.fields]
    rows = rows or [{name: entry.value} for entry in usable]
    column = choose_column(list(dict.fromkeys(chain.from_iterable(rows))), rows, part)
    requests = Requests(column, [e.value for e in usable if isinstance(e.value, dict)], part)
    bare = not any(entry.fields for entry in sample)
    for line, value, fields, rejection, written in entries:
        if not column and (column := next(filter(is_own_url, fields), "")):
            part.found_column(column)  # The first documents had no URL, and this one has.
            part.meet([column])
        url = fields.get(column)
        if part.sources and not rejection and (not written or SURROGATE.search(written)):
            written = json.dumps(storable_value(value), ensure_ascii=False)
        if rejection:
            yield unreadable(line, url if isinstance(url, str) else value, rejection)
        elif isinstance(value, str) and (bare or is_link(value)):
            yield from one_for_each_url(Record(line, value), part)
        elif isinstance(url, str):
            if column != "id" or not document_columns(fields):
                del fields[column]
            record = with_column_document(requests.record(line, url, fields, value), part)
            for each in one_for_each_url(without_large_bodies(record, part), part):
                yield _with_source(each, written)
        elif url is None and (alone := _document_alone(line, fields, column, part)):
            yield _with_source(alone, written)
        else:
            source = json.dumps(value, ensure_ascii=False, default=repr)
            lacking = _NO_FIELD if column else _NO_TEXT
            yield unreadable(line, source, lacking if url is None else _NOT_TEXT)


def _with_source(record: Record, source: str) -> Record:
    if not source or record.shared:
        return record
    return record._replace(detail=(record.detail or Detail({}))._replace(source=source))


def _document_alone(line: int, fields: dict[str, Any], column: str, part: Part) -> Record | None:
    columns = {name: value for name, value in fields.items() if name != column}
    record = with_column_document(Record(line, "", Detail(columns)), part)
    return record if record.rejection or (record.detail and record.detail.document) else None


def _as_row(entry: Entry) -> Row:
    if entry.rejection or not isinstance(entry.value, list):
        source = entry.value if entry.rejection else json.dumps(entry.value, ensure_ascii=False)
        return Row(entry.line, [source or "…"], entry.rejection or _NO_FIELD)
    return Row(entry.line, entry.value)
