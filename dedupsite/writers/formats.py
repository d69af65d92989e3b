"""The formats. Each writer is only named, so that it is imported when it is used."""

from collections.abc import Iterator
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import NamedTuple

from dedupsite.writers.tables import ExportFailed, Listing
from filters.messages import gettext_noop


class Format(NamedTuple):
    label: str
    extension: str
    writer: str  # `module:name` in this package. It takes a Listing, and yields bytes.
    is_binary: bool = False


FORMATS = {
    "text": Format(gettext_noop("Text"), "txt", "lines:as_list"),
    "csv": Format("CSV", "csv", "lines:as_csv"),
    "jsonl": Format("JSON Lines", "jsonl", "lines:as_json_lines"),
    "xlsx": Format("XLSX", "xlsx", "xlsx:as_xlsx", is_binary=True),
    "parquet": Format("Parquet", "parquet", "parquet:as_parquet", is_binary=True),
    "sitemap": Format(gettext_noop("Sitemap"), "xml", "sitemap:as_sitemap"),
    "nginx": Format("nginx", "nginx.conf", "servers:as_nginx"),
    "apache": Format("Apache", "apache.conf", "servers:as_apache"),
    "html": Format("HTML", "html", "lines:as_list"),
}
TABLES = ("csv", "jsonl", "xlsx", "parquet")  # Any rows can be written in these.


def format_of_file(name: str) -> str | None:
    """Return the format that a file's extension stands for, in any letter case."""
    endings = {each.extension: own for own, each in FORMATS.items()} | {"ndjson": "jsonl"}
    return next((own for end, own in endings.items() if name.lower().endswith(f".{end}")), None)


def is_installed(format_name: str) -> bool:
    return format_name != "parquet" or bool(find_spec("pyarrow"))


def check_installed(format_name: str) -> None:
    if not is_installed(format_name):
        raise ExportFailed(
            gettext_noop("writing Parquet needs the extra dedupsite[parquet]: pip install pyarrow")
        )


def pieces_of(listing: Listing, format_name: str) -> Iterator[bytes]:
    """The pieces end in ExportFailed if the format cannot hold the list."""
    check_installed(format_name)
    write = resolve_name(f"dedupsite.writers.{FORMATS[format_name].writer}")
    pieces: Iterator[bytes] = write(listing)
    return pieces
