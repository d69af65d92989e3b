"""Whole records: each as values to look at, and in the form that its file had."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context
from json import JSONDecoder
from typing import Any, NamedTuple

from dedupsite.readers.storable import unused_name

# A float would round a long decimal, and so make two keys one.
_exact_number = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[]).create_decimal
EXACT_JSON = JSONDecoder(strict=False, parse_float=_exact_number)


class Layout(NamedTuple):
    """What the records of one file or sheet have in common."""

    format: str
    names: tuple[str, ...] = ()  # A table's columns, each with a name of its own.
    header: Any = None  # CSV: its line as written. XLSX: its cells. Parquet: the schema.
    dialect: str = ""  # CSV: the separator and the quote.
    has_mark: bool = False  # CSV: a spreadsheet needs a byte order mark to read it as before.
    sheet: str = ""


class Cell(NamedTuple):
    """A workbook's cell."""

    value: Any
    number_format: str = "General"
    link: str = ""


@dataclass
class Records:
    """Consecutive records. A rejected one has an empty dict as its values."""

    layout: Layout
    lines: Sequence[int]
    values: list[dict[str, Any]]  # At least the fields that were asked for.
    # JSON Lines: lines. CSV: each row's text and cells. XLSX: rows of Cell. Parquet: a RecordBatch.
    originals: Any
    rejections: dict[int, str] = field(default_factory=dict)
    part: str = ""

    def __len__(self) -> int:
        return len(self.lines)

    def chosen(self, indexes: Sequence[int]) -> Any:
        """Return the originals of these records."""
        if self.layout.format == "parquet":
            from dedupsite.readers.whole.parquet import chosen_rows

            return chosen_rows(self.originals, indexes)
        return list(map(self.originals.__getitem__, indexes))


def objects_of(layout: Layout, originals: Any) -> Iterator[dict[str, Any]]:
    """Yield the originals with all their fields, as Python values."""
    if layout.format == "jsonl":
        return map(EXACT_JSON.decode, originals)
    if layout.format == "csv":
        return (dict(zip(layout.names, cells, strict=False)) for _, cells in originals)
    if layout.format == "xlsx":
        return (_values_and_links(layout.names, row) for row in originals)
    from dedupsite.readers.whole.parquet import python_rows

    return iter(python_rows(originals))


def _values_and_links(names: Sequence[str], row: Sequence[Cell]) -> dict[str, Any]:
    """No other format has links, so one that its cell does not show becomes a field."""
    cells = dict(zip(names, row, strict=False))
    record = {name: cell.value for name, cell in cells.items()}
    for name, cell in cells.items():
        if cell.link and cell.link != cell.value:
            record[unused_name(f"{name} link", names)] = cell.link
    return record
