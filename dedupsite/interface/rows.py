"""Turns Python's rows, and those of a data frame, into JSON values. It imports no such library."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from io import IOBase
from typing import Any

from dedupsite.readers import InputError
from dedupsite.readers.detect.page_encoding import page_text


def items_of(given: Any) -> Iterator[Any]:
    """Raise InputError for what iterates as anything but its rows."""
    kind = type(given).__name__
    if hasattr(given, "itertuples"):  # pandas
        return _frame_rows(given)
    if hasattr(given, "iter_rows") and hasattr(given, "columns"):  # Polars
        return items_of(given.iter_rows(named=True))
    if hasattr(given, "to_pylist"):  # Arrow
        return items_of(given.to_pylist())
    if isinstance(given, IOBase):
        raise InputError("give the file's path, not an open file")
    is_table = hasattr(type(given), "columns")
    if is_table or isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise InputError(f"give a path, or an iterable of paths, URLs or dicts, not {kind}")
    return iter(given)


def _frame_rows(frame: Any) -> Iterator[dict[Any, Any]]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if len(set(names := list(frame.columns))) < len(names):
        raise InputError("two columns of the data frame have the same name")
    return (dict(zip(names, row, strict=True)) for row in frame.itertuples(False, None))


def json_row(item: Any, number: int) -> dict[str, Any] | str | None:
    """Raises InputError."""
    try:
        row = item if isinstance(item, os.PathLike) else _json_value(item)
    except RecursionError:
        raise InputError(f"row {number} contains itself, or is nested too deep") from None
    is_object = isinstance(row, str) and not isinstance(item, str | bytes)
    if is_object or not isinstance(row, dict | str | None):
        raise InputError(f"row {number} must be a URL or a dict, not {type(item).__name__}")
    return row


def _decoded(content: bytes) -> str:
    """A page that is not in UTF-8 is decoded as one in a crawl is. A URL is never guessed at."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return page_text(content) if b"<" in content else content.decode(errors="surrogateescape")


def _json_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):  # One missing value makes floats of a column's whole numbers.
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    if isinstance(value, Mapping):
        return {str(_json_value(name)): _json_value(own) for name, own in value.items()}
    if isinstance(value, bytes | bytearray | memoryview):
        return _decoded(bytes(value))
    if hasattr(value, "_asdict"):
        return _json_value(value._asdict())
    if is_dataclass(value):
        return {field.name: _json_value(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", False):
        return [*map(_json_value, value)]
    if hasattr(value, "dtype") and value.dtype.kind not in "mM":  # A time's item is a bare number.
        plain = value.item()
        return _json_value(float(value) if type(plain) is type(value) else plain)
    text = str(value)  # For times, this is ISO 8601.
    return None if text in ("NaT", "<NA>", "NaN") else text
