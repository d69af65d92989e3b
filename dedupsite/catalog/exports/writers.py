"""Writes an export's rows in each format. No cell of a table can run as a formula."""

import csv
import json
import re
from collections.abc import Callable
from io import TextIOWrapper
from itertools import chain
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext_noop

from dedupsite.catalog.exports.streams import ExportFailed, kept_urls
from dedupsite.catalog.exports.tables import Table

XLSX_ROWS = 1_048_576
_XLSX_COLUMNS = 16_384
_XLSX_CHARACTERS = 32_767
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?%?")


def write_table(table: Table, format_name: str, file: IO[bytes]) -> None:
    """Raises ExportFailed, before anything is written if the format cannot hold the rows."""
    check_fits(table, format_name)
    FORMATS[format_name].write(table, file)


def check_fits(table: Table, format_name: str) -> None:
    if format_name != "xlsx":
        return
    if table.length >= XLSX_ROWS or len(table.header) > _XLSX_COLUMNS:
        raise ExportFailed(
            gettext_noop(
                "XLSX holds {most_rows} rows of {most_columns} columns, and this export has "
                "{rows} of {columns}; choose CSV or JSON Lines"
            ).format(
                most_rows=f"{XLSX_ROWS - 1:,}",
                most_columns=f"{_XLSX_COLUMNS:,}",
                rows=f"{table.length:,}",
                columns=f"{len(table.header):,}",
            )
        )


def _write_text(table: Table, file: IO[bytes]) -> None:
    if table.what == "kept":
        pieces = kept_urls(table.collection, table.upload, table.progress)
    elif table.what == "report":
        pieces = (
            f"{entry.status}\t{', '.join(entry.reasons)}\t{entry.label}\n"
            for entry in table.entries()
        )
    else:
        pieces = (f"{entry.label}\n" for entry in table.entries())
    file.writelines(piece.encode() for piece in pieces)


def _write_json_lines(table: Table, file: IO[bytes]) -> None:
    file.writelines(json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in table.objects())


def _write_csv(table: Table, file: IO[bytes]) -> None:
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    file.write(b"\xef\xbb\xbf")
    text = TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        writer = csv.writer(text)
        writer.writerow(map(inert, table.header))
        writer.writerows(map(inert, row) for row in table.rows())
    finally:
        text.detach()


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def inert(value: Any) -> str:
    """Return a CSV cell that a spreadsheet takes for text or a number, never for a formula."""
    text = _as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_xlsx(table: Table, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    with TemporaryDirectory(dir=settings.HOME) as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet(table.what)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([table.header], table.rows())):
            if number >= XLSX_ROWS:
                raise ExportFailed(
                    gettext_noop("the export outgrew XLSX's rows; choose CSV or JSON Lines")
                )
            for column, value in enumerate(row):
                # Excel keeps 15 digits of a number, so a longer one goes as text.
                if type(value) in (int, float) and abs(value) < 1e15:
                    sheet.write_number(number, column, value)
                elif len(text := _as_text(value)) > _XLSX_CHARACTERS:
                    raise ExportFailed(
                        gettext_noop(
                            "row {row} has a cell of more than XLSX's {limit} characters; "
                            "choose CSV or JSON Lines"
                        ).format(row=number + 1, limit=f"{_XLSX_CHARACTERS:,}")
                    )
                elif text:
                    _write_plain_string(sheet, number, column, text)
        book.close()


def _write_plain_string(sheet: Any, row: int, column: int, text: str) -> None:
    # XlsxWriter takes a string of this form for rich text, and would put it in unescaped.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


class Format(NamedTuple):
    label: str
    extension: str
    write: Callable[[Table, IO[bytes]], None]


FORMATS = {
    "text": Format(gettext_noop("Text"), "txt", _write_text),
    "csv": Format("CSV", "csv", _write_csv),
    "jsonl": Format("JSON Lines", "jsonl", _write_json_lines),
    "xlsx": Format("XLSX", "xlsx", _write_xlsx),
}
