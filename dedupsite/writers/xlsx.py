"""Writes XLSX, in which no cell can run as a formula."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dedupsite.readers.containers.chunks import file_chunks
from dedupsite.readers.whole.batch import Cell
from dedupsite.writers.lines import headed_rows
from dedupsite.writers.tables import ExportFailed, Listing, as_text
from filters.messages import Message, gettext_noop
from filters.temporary import naming_folder

XLSX_ROWS = 1_048_576
_XLSX_UNITS = 32_767  # Of UTF-16, in which an emoji takes two.
_MAX_LINKS = 65_530  # Of a sheet.
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}
# What XML cannot carry, and a `_` that would start an escape or end up in front of one.
_XLSX_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[\x00-\x1f_\ufffe\uffff])"
)


def as_xlsx(table: Listing) -> Iterator[bytes]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    folder = table.destination.scratch
    with naming_folder(folder), TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, "export.xlsx")
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet(table.what)
        sheet._escape_control_characters = _xlsx_escaped
        if table.has_header_row:
            sheet.freeze_panes(1, 0)
        style_of = cache(lambda number_format: book.add_format({"num_format": number_format}))
        for number, row in enumerate(headed_rows(table)):
            _write_xlsx_row(sheet, number, row, style_of)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as file:
            yield from file_chunks(file)


def _write_xlsx_row(
    sheet: Any, number: int, row: list[Any], style_of: Callable[[str], Any]
) -> None:
    if number >= XLSX_ROWS:
        raise ExportFailed(gettext_noop("the export outgrew XLSX's rows; choose CSV or JSON Lines"))
    for column, value in enumerate(row):
        if isinstance(value, Cell):
            if _write_cell(sheet, number, column, value, style_of):
                continue
            value = value.value
        # Excel keeps 15 digits of a number, so a longer one goes as text.
        if type(value) in (int, float) and abs(value) < 1e15:
            sheet.write_number(number, column, value)
        elif len((text := as_text(value)).encode("utf-16-le")) > 2 * _XLSX_UNITS:
            raise ExportFailed(
                Message(
                    "row {row} has a cell of more than XLSX's {limit} characters; "
                    "choose CSV or JSON Lines",
                    row=number + 1,
                    limit=f"{_XLSX_UNITS:,}",
                )
            )
        # XlsxWriter takes a string of this form for rich text, and would put it in unescaped.
        elif text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(number, column, text[:1], text[1:2], text[2:])
        elif text:
            sheet.write_string(number, column, text)


def _write_cell(
    sheet: Any, number: int, column: int, cell: Cell, style_of: Callable[[str], Any]
) -> bool:
    """Write a cell with its type, format and link. Return False if its text is still to write."""
    value, shown = cell.value, cell.number_format
    if cell.link.startswith(("http://", "https://", "mailto:")) and sheet.hlink_count < _MAX_LINKS:
        sheet.write_url(number, column, cell.link)  # The value then takes the place of its text.
    if isinstance(value, bool):
        sheet.write_boolean(number, column, value)
    elif isinstance(value, int | float):
        sheet.write_number(number, column, value, style_of(shown))
    elif type(value) in _TIME_FORMATS:
        style = style_of(_TIME_FORMATS[type(value)] if shown == "General" else shown)
        sheet.write_datetime(number, column, value, style)
    else:
        return False
    return True


def _xlsx_escaped(text: str | int) -> str:
    """In place of XlsxWriter's own, which misses the second escape in `_x0020_x0020_`."""
    return _XLSX_UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(text))
