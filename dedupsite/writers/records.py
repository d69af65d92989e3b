"""Writes whole records: as they were in their own format, or converted to another."""

import json
import math
import pickle
from base64 import b64encode
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any, Self

from dedupsite.readers.storable import SURROGATE, storable_text
from dedupsite.readers.whole.batch import Cell, Layout, objects_of
from dedupsite.writers.formats import pieces_of
from dedupsite.writers.tables import Rows
from filters.temporary import temporary_file


def json_lines(layout: Layout, originals: Any) -> str:
    if layout.format != "jsonl":
        objects = map(json_value, objects_of(layout, originals))
        originals = [json.dumps(each, ensure_ascii=False) for each in objects]
    return "\n".join([*originals, ""])


def json_value(value: Any) -> Any:
    """What JSON has no type for becomes text, as does a number that a float would round."""
    if isinstance(value, str):
        return value if value.isascii() or not SURROGATE.search(value) else storable_text(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, dict):
        return {json_value(name): json_value(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(json_value, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return str(value).removesuffix(" 00:00:00")


class RecordTable:
    """Records that wait on disk for a table's header, to which any of them may add a column."""

    def __init__(self) -> None:
        self._scratch, self._count = temporary_file(), 0
        self._layouts: list[Layout] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.close()

    def add(self, layout: Layout, originals: Any) -> None:
        if not self._layouts or layout != self._layouts[-1]:
            self._layouts.append(layout)
        if len(originals):
            pickle.dump((len(self._layouts) - 1, originals), self._scratch)
            self._count += 1

    def pieces(self, format_name: str, keeps_tabs: bool) -> Iterator[bytes]:
        """The pieces end in ExportFailed if the format cannot hold the records.

        Without `keeps_tabs`, a table that tabs separate becomes true CSV.
        """
        if {layout.format for layout in self._layouts} == {format_name}:
            if format_name == "csv":
                return self._csv(keeps_tabs)
            if format_name == "parquet" and (schema := self._common_schema()) is not None:
                return self._parquet(schema)
        names = dict.fromkeys(name for layout in self._layouts for name in layout.names)
        for layout, originals in self._batches():
            if layout.format == "jsonl" or (layout.format == "xlsx" and format_name != "xlsx"):
                names |= dict.fromkeys(chain.from_iterable(objects_of(layout, originals)))
        rows = self._cells() if format_name == "xlsx" else map(json_value, self._objects())
        sheets = {layout.sheet for layout in self._layouts}
        title = sheets.pop() if len(sheets) == 1 and format_name == "xlsx" else ""
        columns = dict.fromkeys(map(json_value, names))
        return pieces_of(Rows(title[:31].strip("'") or "records", columns, rows), format_name)

    def _batches(self) -> Iterator[tuple[Layout, Any]]:
        self._scratch.seek(0)
        for _ in range(self._count):
            number, originals = pickle.load(self._scratch)
            yield self._layouts[number], originals

    def _objects(self) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(objects_of(*batch) for batch in self._batches())

    def _cells(self) -> Iterator[dict[str, Any]]:
        for layout, originals in self._batches():
            if layout.format == "xlsx":
                yield from (dict(zip(layout.names, row, strict=False)) for row in originals)
            else:
                for record in objects_of(layout, originals):
                    yield {json_value(name): _cell(value) for name, value in record.items()}

    def _csv(self, keeps_tabs: bool) -> Iterator[bytes]:
        """Rows stay as written. Those of a file with other columns are set under their names."""
        import csv
        from types import SimpleNamespace

        first = self._layouts[0]
        names = tuple(dict.fromkeys(name for layout in self._layouts for name in layout.names))
        end = "\r\n" if first.header.endswith("\r\n") else "\n"
        dialect = first.dialect if keeps_tabs or first.dialect[0] != "\t" else ',"'
        separator = dialect[0].replace("\x1f", "," if names[1:] else "\x1f")
        # It returns what `write` does. With CRLF as the end, it quotes both kinds of line break.
        line_of = csv.writer(
            SimpleNamespace(write=str), delimiter=separator, quotechar=dialect[1]
        ).writerow
        header = (
            first.header if (first.names, first.dialect) == (names, dialect) else line_of(names)
        )
        yield ("\ufeff" * first.has_mark + header.rstrip("\r\n") + end).encode(errors="replace")
        for layout, originals in self._batches():
            if (layout.names, layout.dialect) == (names, dialect):
                lines = (text for text, _ in originals)
            else:
                lines = (line_of(map(row.get, names)) for row in objects_of(layout, originals))
            yield "".join(line.rstrip("\r\n") + end for line in lines).encode()

    def _common_schema(self) -> Any:
        import pyarrow

        schemas = [layout.header for layout in self._layouts]
        try:
            common = pyarrow.unify_schemas(schemas, promote_options="permissive")
            if all(own == common for own in schemas):
                return common
            for _, batch in self._batches():
                for name, column in zip(batch.schema.names, batch.columns, strict=True):
                    if column.type != (wider := common.field(name).type):
                        column.cast(wider)  # It raises if a value does not fit.
        except pyarrow.ArrowException:
            return None
        return common

    def _parquet(self, schema: Any) -> Iterator[bytes]:
        from dedupsite.writers.parquet import arrow_as_parquet

        for n, column in enumerate(schema):
            if any(column.name not in layout.names for layout in self._layouts):
                schema = schema.set(n, column.with_nullable(True))
        return arrow_as_parquet(schema, (batch for _, batch in self._batches()))


def _cell(value: Any) -> Any:
    if isinstance(value, bool | date | time | timedelta) and not getattr(value, "tzinfo", None):
        return Cell(value)
    return json_value(value)
