"""Writes Parquet through pyarrow, a row group at a time. Lists and objects keep their nesting."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import reduce
from io import BytesIO
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetWriter

from dedupsite.writers.tables import ColumnType, Listing, as_text
from filters.batches import batched_by_weight
from filters.temporary import temporary_file

_BYTES_A_GROUP = 16_000_000  # Larger groups compress a little better, and fill memory.
_BYTES_A_VALUE = 60  # What Python takes for one, besides its text.
_MAX_FIELDS = 200  # An object with more uses its names as data, and each would become a column.
_MAX_DEPTH = 20  # Readers refuse schemas that are nested much deeper.
_MAX_EXACT_FLOAT = 2**53
_MIXED = "mixed"  # No one type holds the values, so they are written as in CSV.
_LONG = "long"  # Integers, of which a float would round some.
_SCALARS = {bool: "bool", int: "int64", _LONG: "int64", float: "double"}


def as_parquet(table: Listing) -> Iterator[bytes]:
    """Unless every column's type is given, the rows first wait in a temporary file."""
    types = [table.types.get(name) for name in table.header]
    unknown = [n for n, own in enumerate(types) if own is None]
    rows = batched_by_weight(table.rows(), _size, _BYTES_A_GROUP)
    groups: Iterator[list[Any]] = (list(zip(*some, strict=True)) for some in rows)
    with ExitStack() as stack:
        if unknown:
            scratch, count = stack.enter_context(temporary_file(table.destination.scratch)), 0
            for columns in groups:
                for n in unknown:
                    types[n] = reduce(_common_type, map(_type_of, columns[n]), types[n])
                pickle.dump(columns, scratch)
                count += 1
            scratch.seek(0)
            groups = (pickle.load(scratch) for _ in range(count))
        schema = pyarrow.schema(zip(table.header, map(_arrow, types), strict=True))

        def group_of(columns: list[Any]) -> Any:
            for n in unknown:
                columns[n] = [_fitted(value, types[n]) for value in columns[n]]
            return pyarrow.table(columns, schema=schema)

        yield from _written(schema, map(group_of, groups))


def arrow_as_parquet(schema: Any, batches: Iterable[Any]) -> Iterator[bytes]:
    """Write Arrow's record batches with their own types. A column that one lacks is null."""

    def fitted(batch: Any) -> Any:
        own = dict(zip(batch.schema.names, batch.columns, strict=True))
        columns = [own.get(f.name, pyarrow.nulls(len(batch))).cast(f.type) for f in schema]
        return pyarrow.record_batch(columns, schema=schema)

    whole = (batch if batch.schema == schema else fitted(batch) for batch in batches)
    groups = batched_by_weight(whole, lambda batch: batch.nbytes, _BYTES_A_GROUP)
    return _written(schema, (pyarrow.Table.from_batches(some, schema) for some in groups))


def _written(schema: Any, groups: Iterable[Any]) -> Iterator[bytes]:
    sink = BytesIO()
    with ParquetWriter(sink, schema) as writer:
        for group in groups:
            writer.write_table(group)
            yield sink.getvalue()
            sink.seek(0)  # The writer counts its own position.
            sink.truncate()
    yield sink.getvalue()


def _size(value: Any) -> int:
    if isinstance(value, str):
        return _BYTES_A_VALUE + len(value)
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return _BYTES_A_VALUE + sum(map(_size, inner))


def _type_of(value: Any, depth: int = 0) -> ColumnType:
    if value is None:
        return None
    if isinstance(value, str):
        return str
    if isinstance(value, list) and depth < _MAX_DEPTH:
        return [reduce(_common_type, (_type_of(each, depth + 1) for each in value), None)]
    if isinstance(value, dict) and depth < _MAX_DEPTH and len(value) <= _MAX_FIELDS:
        return {name: _type_of(each, depth + 1) for name, each in value.items()}
    if type(value) is int and abs(value) > _MAX_EXACT_FLOAT:
        return _LONG if abs(value) < 2**63 else _MIXED
    return type(value) if type(value) in _SCALARS else _MIXED


def _common_type(a: ColumnType, b: ColumnType) -> ColumnType:
    if a is None or b is None or a == b:
        return b if a is None else a
    if isinstance(a, list) and isinstance(b, list):
        return [_common_type(a[0], b[0])]
    if isinstance(a, dict) and isinstance(b, dict) and len(names := a | b) <= _MAX_FIELDS:
        return {name: _common_type(a.get(name), b.get(name)) for name in names}
    return next((wide for wide in (float, _LONG) if (a, b) in ((int, wide), (wide, int))), _MIXED)


def _arrow(own: ColumnType) -> Any:
    if isinstance(own, list):
        return pyarrow.list_(_arrow(own[0]))
    if own and isinstance(own, dict):  # Parquet has no object without fields.
        return pyarrow.struct({name: _arrow(each) for name, each in own.items()})
    return pyarrow.type_for_alias(_SCALARS.get(own or str, "string"))


def _fitted(value: Any, own: ColumnType) -> Any:
    if value is None:
        return None
    if own in (_MIXED, {}):
        return as_text(value)
    if isinstance(own, list):
        return [_fitted(each, own[0]) for each in value]
    if isinstance(own, dict):
        return {name: _fitted(each, own[name]) for name, each in value.items()}
    return value
