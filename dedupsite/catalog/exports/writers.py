"""Sends an export out, and writes text, JSON Lines and CSV. No cell can run as a formula."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any

from dedupsite.catalog.export_kinds import FORMATS, code_of
from dedupsite.catalog.exports.readiness import NotReady, job_ahead, unchanged
from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.printable import printable_json, printable_text, printable_urls
from dedupsite.readers.fields.urls import is_full_url
from dedupsite.readers.limits import MAX_TABLE_COLUMNS
from filters.batches import batched_by_weight
from filters.messages import Message

XLSX_ROWS = 1_048_576
_CHARACTERS_A_PIECE = 64 * 1024
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?%?")


def export_pieces(table: Table, format_name: str) -> Iterator[bytes]:
    """Return the export's bytes. Every export goes out through here.

    Raises NotReady at once if a job would still change the list. The pieces end in ExportFailed
    unless they are the whole of one state of it.
    """

    def pieces() -> Iterator[bytes]:
        with unchanged(table.collection, table.needs_analysis):
            if job := job_ahead(
                table.collection, table.upload, table.needs_analysis, table.asked_at
            ):
                raise NotReady(job)
            check_fits(table, format_name)
            yield b""
            yield from code_of(FORMATS[format_name].writer)(table)

    next(started := pieces())
    return started


def write_table(table: Table, format_name: str, file: IO[bytes]) -> None:
    file.writelines(export_pieces(table, format_name))


def check_fits(table: Table, format_name: str) -> None:
    if format_name == "xlsx" and not table.scope and table.length >= XLSX_ROWS:
        raise ExportFailed(
            Message(
                "XLSX holds {most} rows, and this export has {rows}; choose CSV or JSON Lines",
                most=f"{XLSX_ROWS - 1:,}",
                rows=f"{table.length:,}",
            )
        )


def headed_rows(table: Table) -> Iterator[list[Any]]:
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


def as_list(table: Table) -> Iterator[bytes]:
    return map(str.encode, _joined(table.lines()))


def as_json_lines(table: Table) -> Iterator[bytes]:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in table.objects())
    return (printable_json(piece).encode() for piece in _joined(lines))


def as_csv(table: Table) -> Iterator[bytes]:
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    return map(str.encode, _joined(chain("\ufeff", csv_lines(headed_rows(table)))))


def csv_lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    line_of = csv.writer(SimpleNamespace(write=str)).writerow  # It returns what `write` does.
    return (line_of(map(_inert, row)) for row in rows)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _inert(value: Any) -> str:
    """Return a CSV cell that a spreadsheet takes for text or a number, never for a formula."""
    text = value if isinstance(value, str) else as_text(value)
    if not text.isprintable():
        text = (
            printable_urls(text) if is_full_url(text) and "\n" not in text else printable_text(text)
        )
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
