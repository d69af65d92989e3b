"""How a file should be read, and how it was."""

from dataclasses import dataclass, field

DOCUMENT_ENDINGS = (".txt", ".html", ".htm")


@dataclass(frozen=True)
class ReadOptions:
    """What a person said about a file. None leaves it to the content. Uploads store these."""

    format: str | None = None
    encoding: str | None = None
    column: str | None = None  # A header, a number from 1, or a dotted path in JSON.
    base: str | None = None


@dataclass
class Reading:
    """How a file was understood. A reader fills it in as it goes, also before it raises.

    In a file of several parts, `format`, `encoding` and `column` are those of the first.
    """

    format: str = ""
    encoding: str = ""
    column: str = ""  # The URL's column, as named in `columns`. Documents may have none.
    columns: list[str] = field(default_factory=list)  # All that were met so far, in file order.
    sample: list[list[str]] = field(default_factory=list)  # The first rows, matching `columns`.
    warnings: list[str] = field(default_factory=list)  # What was passed over or guessed.
