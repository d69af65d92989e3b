"""Parquet tables, through pyarrow, which is an optional extra."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO, Any

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import seekable_copy
from dedupsite.readers.formats.json_groups import ungrouped
from dedupsite.readers.formats.json_objects import Entry, entry_of, read_entries
from dedupsite.readers.limits import MAX_TABLE_COLUMNS, MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record
from dedupsite.readers.storable import one_line
from filters.messages import Message, gettext_noop

_ROWS_A_BATCH = 200


def read_parquet(chunks: Iterator[bytes], part: Part) -> Iterator[Record]:
    with opened_parquet(None, chunks, part) as table:
        yield from read_entries(ungrouped(_entries(table, part), part), part)


@contextmanager
def opened_parquet(source: IO[bytes] | None, chunks: Iterator[bytes], part: Part) -> Iterator[Any]:
    """Its index is at its end, so without a seekable `source` the chunks are first copied."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            gettext_noop(
                "this is a Parquet file, which needs the extra dedupsite[parquet]: "
                "pip install pyarrow"
            )
        ) from None
    with seekable_copy(source, chunks) as file:
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=MIB, pre_buffer=False)
            if table.metadata.num_columns > MAX_TABLE_COLUMNS:
                raise InputError(gettext_noop("more than 16,384 cells"))
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            part.allowance.expect(sum(group.total_byte_size for group in groups))
            yield table
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = one_line(str(error), 100)
            raise InputError(
                Message("the Parquet file is cut short or damaged: {cause}", cause=cause)
            ) from None


def _entries(table: Any, part: Part) -> Iterator[Entry]:
    numbers = count(1)
    if not table.metadata.num_rows:
        raise NoRecords(gettext_noop("the table is empty"))
    for batch in table.iter_batches(_ROWS_A_BATCH, use_threads=False):
        part.allowance.spend(batch.nbytes)
        # Python's own times stop at microseconds.
        timed = [
            str(field.type).startswith(("timestamp", "duration", "time64"))
            for field in batch.schema
        ]
        columns = [c.cast("string") if t else c for c, t in zip(batch.columns, timed, strict=True)]
        rows = type(batch).from_arrays(columns, batch.schema.names).to_pylist()
        for row in json.loads(json.dumps(rows, default=_as_text)):
            yield entry_of(next(numbers), row)


def _as_text(value: Any) -> str:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
