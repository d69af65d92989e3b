"""Sends an export out, as one state of its collection."""

from collections.abc import Iterator
from typing import IO

from dedupsite.catalog.exports.readiness import NotReady, job_ahead, unchanged
from dedupsite.catalog.exports.tables import Table
from dedupsite.writers import ExportFailed, check_installed, pieces_of
from dedupsite.writers.xlsx import XLSX_ROWS
from filters.messages import Message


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
            yield from pieces_of(table, format_name)

    next(started := pieces())
    return started


def write_table(table: Table, format_name: str, file: IO[bytes]) -> None:
    file.writelines(export_pieces(table, format_name))


def check_fits(table: Table, format_name: str) -> None:
    check_installed(format_name)
    if format_name == "xlsx" and not table.scope and table.length >= XLSX_ROWS:
        raise ExportFailed(
            Message(
                "XLSX holds {most} rows, and this export has {rows}; choose CSV or JSON Lines",
                most=f"{XLSX_ROWS - 1:,}",
                rows=f"{table.length:,}",
            )
        )
