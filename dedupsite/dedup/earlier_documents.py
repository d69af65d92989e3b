"""Reads back what `documents` wrote, as JSON Lines, CSV or Parquet."""

import csv
import io
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

from dedupsite.dedup.document_list import COLUMNS
from dedupsite.readers import InputError
from dedupsite.writers import ExportFailed, check_installed
from dedupsite.writers.lines import without_guard

_NEEDED = ("id", "url", "text", "hash")


def earlier_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    """The file must be seekable. Raises InputError."""
    start = file.read(8).removeprefix(b"\xef\xbb\xbf")
    file.seek(0)
    try:
        if start.startswith(b"PAR1"):
            yield from _parquet_rows(file)
        elif start.lstrip().startswith(b"{"):
            yield from (json.loads(line) for line in file if line.strip())
        else:
            yield from _csv_rows(file)
    except (ValueError, csv.Error, RecursionError, ExportFailed) as error:
        raise InputError(f"it cannot be read as an output of `documents`: {error}") from None


def checked(row: Any, number: int) -> dict[str, Any]:
    """Return the row with all of COLUMNS. Raises InputError."""
    if not isinstance(row, Mapping) or any(name not in row for name in _NEEDED):
        raise InputError(f"row {number} is no document: it needs {', '.join(_NEEDED)}")
    if "change" in row:
        raise InputError("it lists only changes; give the full list, as `--state` writes it")
    own = {name: _value(row.get(name)) for name in COLUMNS}
    aliases = row.get("aliases")
    own["aliases"] = [] if aliases is None or isinstance(aliases, float) else [*aliases]
    texts = [own["text"], own["url"] or "", *own["aliases"]]
    if isinstance(aliases, str) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"row {number} has a text, a URL or aliases of the wrong type")
    return own | {"id": str(own["id"])}


def _value(cell: Any) -> Any:
    """A data frame has NaN for what is missing."""
    return None if isinstance(cell, float) or cell == "" else cell


def _csv_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    csv.field_size_limit(sys.maxsize)
    for row in csv.DictReader(io.TextIOWrapper(file, "utf-8-sig", newline="")):
        with suppress(KeyError):
            row["aliases"] = json.loads(row["aliases"] or "[]")
        yield {name: without_guard(c) if isinstance(c, str) else c for name, c in row.items()}


def _parquet_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    check_installed("parquet")
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(file).iter_batches(1000):
        yield from batch.to_pylist()
