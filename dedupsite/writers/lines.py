"""Writes text, JSON Lines and CSV. No cell can run as a formula."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from types import SimpleNamespace
from typing import Any

from dedupsite.printable import printable_json, printable_text, printable_urls
from dedupsite.readers.fields.urls import is_full_url
from dedupsite.readers.limits import MAX_TABLE_COLUMNS
from dedupsite.writers.tables import ExportFailed, Listing, as_text
from filters.batches import batched_by_weight
from filters.messages import Message

_CHARACTERS_A_PIECE = 64 * 1024
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?%?")


def headed_rows(table: Listing) -> Iterator[list[Any]]:
    if len(table.header) > MAX_TABLE_COLUMNS:
        raise ExportFailed(
            Message(
                "the export has more than {most} columns; choose JSON Lines",
                most=f"{MAX_TABLE_COLUMNS:,}",
            )
        )
    return chain([table.header] if table.has_header_row else [], table.rows())


def _joined(lines: Iterable[str]) -> Iterator[str]:
    return map("".join, batched_by_weight(lines, len, _CHARACTERS_A_PIECE))


def as_list(table: Listing) -> Iterator[bytes]:
    return map(str.encode, _joined(table.lines()))


def as_json_lines(table: Listing) -> Iterator[bytes]:
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in table.objects())
    return (printable_json(piece).encode() for piece in _joined(lines))


def as_csv(table: Listing) -> Iterator[bytes]:
    # Without the byte order mark, Excel reads the file in the system's legacy encoding.
    return map(str.encode, _joined(chain("\ufeff", csv_lines(headed_rows(table)))))


def csv_lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    line_of = csv.writer(SimpleNamespace(write=str)).writerow  # It returns what `write` does.
    return (line_of(map(_inert, row)) for row in rows)


def _inert(value: Any) -> str:
    """Return a CSV cell that a spreadsheet takes for text or a number, never for a formula."""
    text = value if isinstance(value, str) else as_text(value)
    if not text.isprintable():
        text = (
            printable_urls(text) if is_full_url(text) and "\n" not in text else printable_text(text)
        )
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def without_guard(cell: str) -> str:
    """Return a CSV cell's text without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
