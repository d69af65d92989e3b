"""Writes an export's rows in each format. No cell of a table can run as a formula."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext_noop

from dedupsite.catalog.exports.readiness import NotReady, job_ahead, unchanged
from dedupsite.catalog.exports.tables import NEW, Table
from dedupsite.catalog.records.stream import ExportFailed, kept_urls
from dedupsite.printable import printable_json, printable_text, printable_urls
from dedupsite.readers.containers.chunks import file_chunks
from dedupsite.readers.fields.urls import is_full_url
from dedupsite.readers.limits import MAX_TABLE_COLUMNS
from filters.batches import batched_by_weight
from filters.messages import Message

XLSX_ROWS = 1_048_576
_XLSX_UNITS = 32_767  # Of UTF-16, in which an emoji takes two.
_CHARACTERS_A_PIECE = 64 * 1024
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?%?")
# What XML cannot carry, and a `_` that would start an escape or end up in front of one.
_XLSX_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[\x00-\x1f_\ufffe\uffff])"
)


def export_pieces(table: Table, format_name: str) -> Iterator[bytes]:
    """Return the export's bytes. Every export goes out through here.

    Raises NotReady at once if a job would still change the list. The pieces end in ExportFailed
    unless they are the whole of one state of it.
    """

    def pieces() -> Iterator[bytes]:
        with unchanged(table.collection, table.decided):
            if job := job_ahead(table.collection, table.upload, table.decided, table.asked_at):
                raise NotReady(job)
            check_fits(table, format_name)
            yield b""
            yield from FORMATS[format_name].pieces(table)

    next(started := pieces())
    return started


def write_table(table: Table, format_name: str, file: IO[bytes]) -> None:
    file.writelines(export_pieces(table, format_name))


def check_fits(table: Table, format_name: str) -> None:
    if format_name == "xlsx" and table.length >= XLSX_ROWS:
        raise ExportFailed(
            Message(
                "XLSX holds {most} rows, and this export has {rows}; choose CSV or JSON Lines",
                most=f"{XLSX_ROWS - 1:,}",
                rows=f"{table.length:,}",
            )
        )


def _rows(table: Table) -> Iterator[list[Any]]:
    if len(table.header) > MAX_TABLE_COLUMNS:
        raise ExportFailed(
            Message(
                "the export has more than {most} columns; choose JSON Lines",
                most=f"{MAX_TABLE_COLUMNS:,}",
            )
        )
    return chain([table.header], table.rows())


def _joined(lines: Iterable[str]) -> Iterator[str]:
    return map("".join, batched_by_weight(lines, len, _CHARACTERS_A_PIECE))


def _as_list(table: Table) -> Iterator[bytes]:
    if table.what in ("kept", NEW):
        lines = kept_urls(table.collection, table.upload, table.progress, table.what == NEW)
    elif table.what == "report":
        lines = (
            f"{entry.status}\t{', '.join(entry.decided.reasons)}\t{printable_urls(entry.label)}\n"
            for entry in table.entries()
        )
    else:
        lines = (f"{printable_urls(entry.label)}\n" for entry in table.entries())
    return map(str.encode, _joined(lines))


def _as_json_lines(table: Table) -> Iterator[bytes]:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in table.objects())
    return (printable_json(piece).encode() for piece in _joined(lines))


def _as_csv(table: Table) -> Iterator[bytes]:
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    return map(str.encode, _joined(chain("\ufeff", csv_lines(_rows(table)))))


def csv_lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    line = io.StringIO()
    writer = csv.writer(line)
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow(map(_inert, row))
        yield line.getvalue()


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _inert(value: Any) -> str:
    """Return a CSV cell that a spreadsheet takes for text or a number, never for a formula."""
    if not (text := _as_text(value)).isprintable():
        text = (
            printable_urls(text) if is_full_url(text) and "\n" not in text else printable_text(text)
        )
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _as_xlsx(table: Table) -> Iterator[bytes]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(dir=settings.HOME) as scratch:
        path = Path(scratch, "export.xlsx")
        book = Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet = book.add_worksheet(table.what)
        sheet._escape_control_characters = _xlsx_escaped
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(_rows(table)):
            _write_xlsx_row(sheet, number, row)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        with path.open("rb") as file:
            yield from file_chunks(file)


def _write_xlsx_row(sheet: Any, number: int, row: list[Any]) -> None:
    if number >= XLSX_ROWS:
        raise ExportFailed(gettext_noop("the export outgrew XLSX's rows; choose CSV or JSON Lines"))
    for column, value in enumerate(row):
        # Excel keeps 15 digits of a number, so a longer one goes as text.
        if type(value) in (int, float) and abs(value) < 1e15:
            sheet.write_number(number, column, value)
        elif len((text := _as_text(value)).encode("utf-16-le")) > 2 * _XLSX_UNITS:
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


def _xlsx_escaped(text: str) -> str:
    """In place of XlsxWriter's own, which misses the second escape in `_x0020_x0020_`."""
    return _XLSX_UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


class Format(NamedTuple):
    label: str
    extension: str
    pieces: Callable[[Table], Iterator[bytes]]


FORMATS = {
    "text": Format(gettext_noop("Text"), "txt", _as_list),
    "csv": Format("CSV", "csv", _as_csv),
    "jsonl": Format("JSON Lines", "jsonl", _as_json_lines),
    "xlsx": Format("XLSX", "xlsx", _as_xlsx),
}
