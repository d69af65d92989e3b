"""What the writers take: a list that can give itself as rows, objects or lines."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from dedupsite.printable import printable_urls
from filters.responses import Response

if TYPE_CHECKING:
    from similarity.audit.redirects import Redirect

# `str`, `int`, `float` or `bool`; `[type]` for a list; `{name: type}` for an object; or None, if
# the values are to show it. Any value may be null.
ColumnType = Any


class ExportFailed(Exception):
    """What was written is incomplete. The message says why."""


class Page(NamedTuple):
    """A URL of a clean list, with what is known of it."""

    url: str  # Absolute, and otherwise as written.
    response: Response | None
    kind: str
    is_request: bool  # It is not a plain GET.


@dataclass
class Destination:
    """Where a list is going. The writer fills in the last two."""

    name: str = "sitemap.xml"  # Further files are named after it.
    # Writes a further file beside it. Without this, several files come as one ZIP file.
    write_beside: Callable[[str, Iterable[bytes]], None] | None = None
    scratch: Path | None = None  # For temporary files, in place of the system's folder.
    is_zipped: bool = False
    summary: list[str] = field(
        default_factory=list
    )  # Messages on what went where, or was left out.


class Listing(Protocol):
    """A writer goes through it once. For a sitemap it has `pages`, and for a server `redirects`."""

    what: str
    destination: Destination

    @property
    def header(self) -> list[str]: ...

    @property
    def has_header_row(self) -> bool:
        """For CSV and XLSX. If not, the names only stand for the columns' positions."""

    @property
    def types(self) -> Mapping[str, ColumnType]:
        """For Parquet: those of the columns that are known beforehand."""

    def rows(self) -> Iterator[list[Any]]:
        """For CSV, XLSX and Parquet: yield a value for each name in the header."""

    def objects(self) -> Iterator[dict[str, Any]]:
        """For JSON Lines."""

    def lines(self) -> Iterator[str]:
        """For text: yield whole lines, safe to print."""


@dataclass
class Rows:
    """A Listing of dicts. JSON Lines has each whole, and a table has only the columns."""

    what: str
    types: Mapping[str, ColumnType]
    dicts: Iterable[dict[str, Any]]
    text: Iterable[str] | None = None  # Its lines. By default, the columns with tabs between.
    pages: Iterable[Page] = ()
    redirects: "Iterable[Redirect]" = ()
    destination: Destination = field(default_factory=Destination)

    @property
    def header(self) -> list[str]:
        return list(self.types)

    @property
    def has_header_row(self) -> bool:
        return True

    def rows(self) -> Iterator[list[Any]]:
        return (list(map(row.get, self.types)) for row in self.dicts)

    def objects(self) -> Iterator[dict[str, Any]]:
        return iter(self.dicts)

    def lines(self) -> Iterator[str]:
        return map(tab_line, self.rows()) if self.text is None else iter(self.text)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def tab_line(cells: Iterable[Any]) -> str:
    texts = (printable_urls("" if cell is None else str(cell)) for cell in cells)
    return "\t".join(text.replace("\t", "%09").replace("\n", "%0A") for text in texts) + "\n"
