"""Reads back what `documents` wrote, in any format and however it was saved since."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import IO, Any

from dedupsite.dedup.corpus.document_list import COLUMNS
from dedupsite.readers import InputError, read_batches
from dedupsite.writers.lines import without_guard

_NEEDED = ("id", "url", "text", "hash")


def earlier_rows(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    """The file must be seekable. An empty one has no documents. Raises InputError."""
    is_empty = not file.read(1)
    file.seek(0)
    for batch in () if is_empty else read_batches(file):
        for index, url in enumerate(batch.texts):
            if index in batch.rejections:
                raise InputError(f"line {batch.lines[index]}: {batch.rejections[index]}")
            detail = batch.details.get(index)
            row = {name.strip().lower(): v for name, v in detail.columns.items()} if detail else {}
            row |= {"text": detail.document.text} if detail and detail.document else {}
            yield (_from_cells(row) if isinstance(row.get("aliases"), str) else row) | {"url": url}


def _from_cells(row: dict[str, Any]) -> dict[str, Any]:
    """A table has its lists as JSON, and its texts guarded against being taken for formulas."""
    row = {name: without_guard(v) if isinstance(v, str) else v for name, v in row.items()}
    with suppress(ValueError, RecursionError):
        row["aliases"] = json.loads(row["aliases"] or "[]")
    return row


def checked(row: Any, number: int) -> dict[str, Any]:
    """Return the row with all of COLUMNS. Raises InputError."""
    if not isinstance(row, Mapping) or any(name not in row for name in _NEEDED):
        raise InputError(f"row {number} is no document: it needs {', '.join(_NEEDED)}")
    if "change" in row:
        raise InputError("it lists only changes; give the full list, as `--state` writes it")
    own = {name: _value(row.get(name)) for name in COLUMNS}
    aliases = row.get("aliases")
    if aliases is None or isinstance(aliases, float):
        aliases = []
    own["aliases"] = [*aliases] if isinstance(aliases, Iterable) else [aliases]
    texts = [own["text"], own["url"] or "", *own["aliases"]]
    if isinstance(aliases, str) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"row {number} has a text, a URL or aliases of the wrong type")
    return own | {"id": str(own["id"])}


def _value(cell: Any) -> Any:
    """A data frame has NaN for what is missing."""
    return None if isinstance(cell, float) or cell == "" else cell
