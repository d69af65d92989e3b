"""What can be exported, and in which formats. The command, the API and the forms read these.

It needs no Django, so the code of each is only named: `module:name`, within `exports`.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from filters.messages import gettext_noop


class What(NamedTuple):
    label: str
    table: str  # A subclass of Table.


class Format(NamedTuple):
    label: str
    extension: str
    writer: str  # Takes a Table, and yields bytes.


WHAT = {
    "kept": What(gettext_noop("Kept URLs"), "kept:KeptUrls"),
    "documents": What(gettext_noop("Kept documents"), "kept:KeptDocuments"),
    "dropped": What(gettext_noop("Dropped in review"), "reports:Dropped"),
    "duplicates": What(gettext_noop("Duplicates"), "reports:Duplicates"),
    "rejections": What(gettext_noop("Rejections"), "reports:Rejections"),
    "report": What(gettext_noop("Full report"), "reports:Report"),
}
FORMATS = {
    "text": Format(gettext_noop("Text"), "txt", "writers:as_list"),
    "csv": Format("CSV", "csv", "writers:as_csv"),
    "jsonl": Format("JSON Lines", "jsonl", "writers:as_json_lines"),
    "xlsx": Format("XLSX", "xlsx", "xlsx:as_xlsx"),
}


def code_of(name: str) -> Any:
    return resolve_name(f"dedupsite.catalog.exports.{name}")
