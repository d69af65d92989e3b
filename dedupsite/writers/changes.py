"""A comparison's changes as a table and as text."""

from typing import Any

from dedupsite.printable import printable_urls

COLUMNS = dict.fromkeys(["url", "change", "to", "method", "note", "diff"], str)
PAGE_COLUMNS = {**COLUMNS, "aliases": [str]}
SITE_COLUMNS = {
    **dict.fromkeys(["site", "what", "old", "new"], str),
    "pages": int,
    "varies": bool,
    "example": str,
}


def change_cells(change: dict[str, Any]) -> dict[str, Any]:
    return change | {"diff": "\n".join(change.get("diff", ())) or None}


def change_line(change: dict[str, Any]) -> str:
    urls = (printable_urls(change[name]) for name in ("url", "to") if name in change)
    return "\t".join([change["change"], *urls]) + "\n"
