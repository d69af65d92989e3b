"""A Parquet file's rows, which stay in Arrow's form so that no type is lost."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

from dedupsite.readers.fields.url_column import find_name
from dedupsite.readers.formats.parquet import opened_parquet
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import Part
from dedupsite.readers.whole.batch import Layout, Records

_MAX_ROWS_A_BATCH, _BYTES_A_BATCH = 5000, 4 * MIB


def read_parquet(
    file: IO[bytes] | None, chunks: Iterator[bytes], fields: Sequence[str], part: Part
) -> Iterator[Records]:
    with opened_parquet(file, chunks, part) as table:
        schema, first = table.schema_arrow, 1
        layout = Layout("parquet", tuple(schema.names), schema)
        # Two fields can be one column, as `ID` and `id` are.
        columns = {name: name for name in schema.names if _has_field_within(name, fields)}
        for field in (*fields, "id", "url"):
            if name := find_name(field, schema.names):
                columns[field] = name
        looked_at, names = list(map(schema.names.index, columns.values())), list(columns)
        size = sum(table.metadata.row_group(n).total_byte_size for n in range(table.num_row_groups))
        rows = min(_MAX_ROWS_A_BATCH, 1 + _BYTES_A_BATCH * table.metadata.num_rows // (size + 1))
        yield Records(layout, [], [], schema.empty_table(), part=part.name)
        for batch in table.iter_batches(rows, use_threads=False):
            part.allowance.spend(batch.nbytes)
            numbers = range(first, first := first + len(batch))
            values = python_rows(batch.select(looked_at).rename_columns(names))
            yield Records(layout, numbers, values or [{} for _ in numbers], batch, part=part.name)


def _has_field_within(column: str, fields: Sequence[str]) -> bool:
    return any(field.startswith(f"{column}.") for field in fields)


def chosen_rows(batch: Any, indexes: Sequence[int]) -> Any:
    from pyarrow import ArrowNotImplementedError, concat_batches

    if not indexes:
        return batch.schema.empty_table()
    try:
        return batch.take(indexes)
    except ArrowNotImplementedError:  # As for string views.
        return concat_batches([batch.slice(index, 1) for index in indexes])


def python_rows(batch: Any) -> list[dict[str, Any]]:
    columns = [_python_values(column) for column in batch.columns]
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def _python_values(column: Any) -> list[Any]:
    values: list[Any]
    try:
        values = column.to_pylist()
    except (ValueError, OverflowError):  # Python's times stop at microseconds, and at 9999.
        values = [_python_value(scalar) for scalar in column]
    return values


def _python_value(scalar: Any) -> Any:
    from pyarrow import ListScalar, StructScalar

    if scalar.is_valid and isinstance(scalar, StructScalar):
        return {name: _python_value(each) for name, each in scalar.items()}
    if scalar.is_valid and isinstance(scalar, ListScalar):
        return _python_values(scalar.values)
    try:
        return scalar.as_py()
    except (ValueError, OverflowError):  # Written as Python writes a time, and as pandas does.
        return scalar.cast("string").as_py().replace("Z", "+00:00")
