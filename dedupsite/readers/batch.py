"""What readers produce."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from filters.responses import Response

MAX_URL_BYTES = 32 * 1024
# A request's body and a record's columns, as JSON, must fit one SQL statement together.
MAX_DETAIL_BYTES = 4 * 1024 * 1024
MAX_DOCUMENT_BYTES = 10 * 1000 * 1000
# Databases stop using an index for much longer IN lists.
MAX_BATCH_RECORDS = 10_000
# The content type of a request whose file leaves out its body. A mark of its own stands for that.
UNKNOWN_BODY = "application/x-unknown-body"


class InputError(Exception):
    """The file as a whole cannot be used. The message is one line, and names the cause."""


class AmbiguousInput(InputError):
    """The file can be read once an option says how. The message names that option."""


class Document(NamedTuple):
    """A record's text: as it was given, or the main text of its HTML."""

    text: str
    text_column: str = ""  # Where the text stood, if in a column.
    html: str = ""  # Only that of a column, which an export must give back.
    html_column: str = ""

    @property
    def columns(self) -> dict[str, str]:
        held = {self.text_column: self.text, self.html_column: self.html}
        return {name: value for name, value in held.items() if name}


class Detail(NamedTuple):
    """What a record holds besides its URL.

    `columns` has JSON values, and neither the URL's column nor the document's.
    """

    columns: dict[str, Any]
    method: str = "GET"
    body: bytes = b""
    content_type: str = ""
    document: Document | None = None
    response: Response | None = None
    source: str = ""  # A JSON or Parquet record as one line of JSON, if that was asked for.


@dataclass(slots=True)
class Batch:
    """Consecutive records, held by column because most are nothing but a URL.

    Every text can be stored and shown: a rejected one is cut short and escaped where need be.
    """

    lines: Sequence[int]
    texts: list[str]
    rejections: dict[int, str] = field(default_factory=dict)  # reasons, by index in the batch
    details: dict[int, Detail] = field(default_factory=dict)  # by index, where there are any
    part: str = ""  # the archive member or sheet, in a file that has several
    base: str | None = None  # that of its upload, if it was stored
    places: Sequence[int] = ()  # those of its records, if they are stored

    def __len__(self) -> int:
        return len(self.texts)

    def after(self, count: int) -> "Batch":
        """Return the batch without its first `count` records."""
        rejections = {i - count: why for i, why in self.rejections.items() if i >= count}
        details = {i - count: detail for i, detail in self.details.items() if i >= count}
        return Batch(self.lines[count:], self.texts[count:], rejections, details, self.part)
