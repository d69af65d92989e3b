"""A workbook's sheets, with each cell's type, number format and link."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from zipfile import ZipFile

from dedupsite.readers.fields.url_column import find_name, name_rank
from dedupsite.readers.fields.urls import is_url
from dedupsite.readers.formats.tables import Row
from dedupsite.readers.formats.xlsx import check_formulas, numbered_rows, opened_sheets
from dedupsite.readers.formats.xlsx_links import unescaped
from dedupsite.readers.parts import Part
from dedupsite.readers.whole.batch import Cell, Layout, Records
from dedupsite.readers.whole.tables import TableRow, read_table

_BYTES_A_CELL = 200


@contextmanager
def sheet_readers(
    archive: ZipFile, fields: Sequence[str], part: Part
) -> Iterator[list[tuple[str, Callable[[Part], Iterator[Records]]]]]:
    """The only sheet of a workbook goes without its name."""
    with opened_sheets(archive, part) as (usual, sheets):
        yield [
            (str(sheet.title) if sheets[1:] else "", partial(_read_sheet, usual, sheet, fields))
            for sheet in sheets
        ]


def _read_sheet(
    archive: ZipFile, sheet: Any, fields: Sequence[str], part: Part
) -> Iterator[Records]:
    def layout(header: TableRow, names: tuple[str, ...]) -> Layout:
        if sheet.sheet_state != "visible":
            part.warn("this sheet is hidden, and was read too")
        return Layout("xlsx", names, tuple(header.original), sheet=str(sheet.title))

    check_formulas(archive, sheet)
    for records in read_table(_rows(archive, sheet), fields, part, layout):
        _take_links(records)
        yield records


def _take_links(records: Records) -> None:
    """In a column of URLs, a linked cell stands for its link, whatever it shows."""
    names = records.layout.names
    for field in {field for values in records.values for field in values if name_rank(field)}:
        column = names.index(find_name(field, names) or field)
        for values, row in zip(records.values, records.originals, strict=True):
            if field in values and row[column].link and not is_url(str(values[field])):
                values[field] = row[column].link


def _cell(cell: Any, link: str) -> Cell:
    """One that has a link and no value shows the link."""
    value = unescaped(cell.value) if isinstance(cell.value, str) else cell.value
    return Cell(link if link and value is None else value, cell.number_format or "General", link)


def _rows(archive: ZipFile, sheet: Any) -> Iterator[TableRow]:
    for number, row, links in numbered_rows(archive, sheet, values_only=False):
        cells = [_cell(cell, links.get((number, column), "")) for column, cell in enumerate(row, 1)]
        while cells and cells[-1].value in (None, ""):
            cells.pop()
        values = [cell.value for cell in cells]
        size = sum(_BYTES_A_CELL + len(str(value)) for value in values)
        yield TableRow(Row(number, values), cells, size)
