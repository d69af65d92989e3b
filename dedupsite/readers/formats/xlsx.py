"""XLSX workbooks: each sheet is a table."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from dedupsite.readers.batch import Batch, InputError
from dedupsite.readers.fields.urls import is_full_url
from dedupsite.readers.formats.tables import Link, Row, read_table
from dedupsite.readers.formats.xlsx_links import formula_without_value, sheet_links, unescaped
from dedupsite.readers.formats.xlsx_strict import in_usual_form
from dedupsite.readers.limits import (
    MAX_SHEET_ROWS,
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_HELD_BYTES,
    MIB,
)
from dedupsite.readers.parts import Part, read_parts
from dedupsite.readers.records import batches
from dedupsite.readers.storable import one_line
from filters.messages import Message, gettext_noop

# Its warnings are about styles and other features that it drops, which hold no records.
warnings.filterwarnings("ignore", module="openpyxl")

_NOT_HELD = re.compile(r"xl/(?:worksheets/[^/]+\.xml|media/.*|pivotCache/.*|calcChain\.xml)")


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl's own deletes each `x005F_`, which turns a text into an escape."""
        if (listed := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(listed.PartName[1:]) as file:
            for _, node in iterparse(file):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


def read_workbook(archive: zipfile.ZipFile, part: Part) -> Iterator[Batch]:
    part.found_format("xlsx")
    with opened_sheets(archive, part) as (usual, sheets):
        readers = [(str(sheet.title), partial(_read_sheet, usual, sheet)) for sheet in sheets]
        yield from read_parts(part, readers, gettext_noop("sheet"))


@contextmanager
def opened_sheets(
    archive: zipfile.ZipFile, part: Part
) -> Iterator[tuple[zipfile.ZipFile, list[Any]]]:
    """Give the archive to read them from, and the sheets."""
    _check_size(archive, part)
    with in_usual_form(archive) as usual:
        with _as_input_error():
            reader = _Reader(usual.fp, read_only=True, data_only=True, keep_links=False)
            reader.read()
        with closing(reader.wb) as book:
            _check_complete(usual, len(book.sheetnames))
            yield usual, book.worksheets


@contextmanager
def _as_input_error() -> Iterator[None]:
    """openpyxl fails on damage in any number of ways."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = error.__cause__ or error
        if "Entities" in type(cause).__name__:
            raise InputError(
                gettext_noop("the XLSX file uses XML entities, which are not allowed")
            ) from None
        raise InputError(
            Message("the XLSX file is damaged: {cause}", cause=one_line(str(cause), 100))
        ) from None


def _check_size(archive: zipfile.ZipFile, part: Part) -> None:
    total = sum(member.file_size for member in archive.infolist())
    held = sum(m.file_size for m in archive.infolist() if not _NOT_HELD.fullmatch(m.filename))
    part.allowance.spend(total)
    if total > MAX_WORKBOOK_BYTES or held > MAX_WORKBOOK_HELD_BYTES:
        raise InputError(
            Message(
                "the workbook unpacks to more than {total} MiB, or its texts and links to "
                "more than {held} MiB: save it as CSV",
                total=f"{MAX_WORKBOOK_BYTES // MIB:,}",
                held=MAX_WORKBOOK_HELD_BYTES // MIB,
            )
        )


def _check_complete(archive: zipfile.ZipFile, loaded: int) -> None:
    """openpyxl leaves out a sheet whose content is missing, and links could go the same way."""
    with _as_input_error():
        for member in archive.infolist():
            archive.open(member).close()  # Opening checks the name against its second copy.
    if "xl/workbook.xml" in archive.namelist():
        with _as_input_error():
            listed = len(re.findall(rb"<(?:\w+:)?sheet\s", archive.read("xl/workbook.xml")))
        if listed > loaded:
            raise InputError(gettext_noop("the XLSX file is damaged: a sheet is missing"))


def _read_sheet(archive: zipfile.ZipFile, sheet: Any, part: Part) -> Iterator[Batch]:
    part.found_format("xlsx")
    for batch in batches(read_table(_rows(archive, sheet, part), part), part):
        if sheet.sheet_state != "visible":
            part.warn(gettext_noop("this sheet is hidden, and was read too"))
        yield batch


def check_formulas(archive: zipfile.ZipFile, sheet: Any) -> None:
    """Libraries write formulas without their values, and such cells would be read as empty."""
    with _as_input_error():
        cell = formula_without_value(archive, sheet._worksheet_path)
    if cell:
        raise InputError(
            f"the formula in cell {one_line(cell, 12)} has no saved value: open the workbook in a "
            "spreadsheet program, and save it again"
        )


def numbered_rows(
    archive: zipfile.ZipFile, sheet: Any, values_only: bool = True
) -> Iterator[tuple[int, Any, Any]]:
    """Yield each row's number and cells, with the sheet's links by row and column."""
    with _as_input_error():
        links = sheet_links(archive, sheet._worksheet_path)
        sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
        values = enumerate(sheet.iter_rows(values_only=values_only), 1)
    while True:
        with _as_input_error():
            some = list(islice(values, 50))
        if not some:
            return
        for number, row in some:
            if number > MAX_SHEET_ROWS:
                raise InputError(
                    Message(
                        "the sheet has rows past XLSX's maximum of {limit}",
                        limit=f"{MAX_SHEET_ROWS:,}",
                    )
                )
            yield number, row, links


def _rows(archive: zipfile.ZipFile, sheet: Any, part: Part) -> Iterator[Row]:
    for number, row, links in numbered_rows(archive, sheet):
        cells = [_value(cell) for cell in row]
        for index in range(len(cells)) if links else ():
            if target := links.get((number, index + 1)):
                cells[index] = _linked(cells[index], target, number, part)
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            yield Row(number, cells)


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return unescaped(cell)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else cell if isinstance(cell, int | float) else str(cell)


def _linked(shown: Any, target: str, row: int, part: Part) -> Any:
    """A whole URL on show counts over its link, which stays behind when a cell is edited."""
    if isinstance(shown, str):
        text = shown.strip()
        if target.rstrip("/") in (text.rstrip("/"), f"http://{text}".rstrip("/")):
            return shown
        if is_full_url(text) and not text.endswith(("...", "…")):
            part.warn(
                Message(
                    "row {row} shows one URL and links to another; the first was read", row=row
                ),
                "link",
            )
            return shown
    link = Link(target)
    link.label = shown
    return link
