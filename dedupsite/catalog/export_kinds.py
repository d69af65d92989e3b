"""What can be exported, and in which formats. The command, the API and the forms read these.

It needs no Django, so the code of each is only named: `module:name`, within `exports`.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from dedupsite.writers import TABLES
from filters.messages import Message, gettext_noop


class What(NamedTuple):
    label: str
    table: str  # A subclass of Table.
    formats: tuple[str, ...] = ("text", *TABLES)  # The first is the usual one.


WHAT = {
    "kept": What(gettext_noop("Clean list"), "kept:KeptUrls", ("text", *TABLES, "sitemap")),
    "content": What(
        gettext_noop("Content pages"), "kept:ContentUrls", ("text", *TABLES, "sitemap")
    ),
    "distinct": What(gettext_noop("Distinct URLs"), "kept:DistinctUrls"),
    "documents": What(gettext_noop("Kept documents"), "documents:Documents"),
    "documents-markdown": What(
        gettext_noop("Kept documents, as Markdown"),
        "documents:MarkdownDocuments",
        ("jsonl", "csv", "xlsx", "parquet", "text"),
    ),
    "dropped": What(gettext_noop("Dropped URLs"), "reports:Dropped"),
    "duplicates": What(gettext_noop("Duplicates"), "reports:Duplicates"),
    "rejections": What(gettext_noop("Rejections"), "reports:Rejections"),
    "report": What(gettext_noop("Full report"), "reports:Report"),
    "redirects": What(
        gettext_noop("Redirect map"),
        "audits:Redirects",
        ("csv", "jsonl", "nginx", "apache", "xlsx", "parquet", "text"),
    ),
    "robots": What(gettext_noop("robots.txt lines"), "audits:Robots", ("text",)),
    "audit": What(gettext_noop("Audit"), "audits:Audit", ("html",)),
    "hosts": What(gettext_noop("Hosts"), "audits:Hosts", (*TABLES, "text")),
    "traps": What(
        gettext_noop("Traps"), "audits:Traps", ("jsonl", "csv", "xlsx", "parquet", "text")
    ),
}


class WrongFormat(ValueError):
    """The message names the formats that the export has."""


def format_for(what: str, named: str | None) -> str:
    """An export with only one format takes no notice of another's name. Raises WrongFormat."""
    formats = WHAT[what].formats
    if not named or len(formats) == 1:
        return formats[0]
    if named not in formats:
        raise WrongFormat(
            Message(
                "this export can be {formats}, not {named}", formats=", ".join(formats), named=named
            )
        )
    return named


def code_of(name: str) -> Any:
    return resolve_name(f"dedupsite.catalog.exports.{name}")
