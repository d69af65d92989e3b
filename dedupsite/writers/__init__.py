"""Writes a list in each format, for commands, downloads, schedules and the API. No Django."""

from dedupsite.writers.formats import FORMATS, TABLES, check_installed, pieces_of
from dedupsite.writers.tables import Destination, ExportFailed, Listing, Page, Rows

__all__ = [
    "FORMATS",
    "TABLES",
    "Destination",
    "ExportFailed",
    "Listing",
    "Page",
    "Rows",
    "check_installed",
    "pieces_of",
]
