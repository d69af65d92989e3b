"""CSV and its relatives, as rows."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator

from dedupsite.readers.batch import InputError
from dedupsite.readers.fields.document_columns import document_role, is_document_header
from dedupsite.readers.fields.large_pages import OMITTED
from dedupsite.readers.fields.urls import is_url
from dedupsite.readers.formats.tables import HEADER_WITHIN, Row
from dedupsite.readers.limits import (
    MAX_DOCUMENT_RECORD_CHARS,
    MAX_RECORD_CHARS,
    MAX_TABLE_COLUMNS,
    MIB,
)
from dedupsite.readers.records import DOCUMENT_TOO_LARGE, TOO_LARGE
from filters.messages import Message, gettext_noop

ONE_COLUMN = "\x1f"  # As a separator, this splits nothing.
_MAX_REREAD_CHARS = 8 * MAX_RECORD_CHARS


class _Overlong(Exception):
    pass


class _Feed:
    """Lines for the csv module, remembered until their row is done so that they can be reread."""

    def __init__(self, chunks: Iterable[str], quote: str) -> None:
        self.quote = quote
        self._lines = self._lines_with_ends(chunks)
        self.longest = MAX_RECORD_CHARS
        self.again: deque[str] = deque()
        self.taken: list[str] = []
        self.size = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else next(self._lines, "")
        if not line:
            raise StopIteration
        self.taken.append(line)
        self.size += len(line) + 16
        if self.size > self.longest:
            raise _Overlong
        return line

    def split(self, text: str, separator: str) -> list[str]:
        """Return the cells of one line, however its quotes stand."""
        return next(
            csv.reader([text], skipinitialspace=True, delimiter=separator, quotechar=self.quote)
        )

    def skip_row(self, line: int) -> int:
        """Pass the rest of a row that is too long to hold. Return how many lines that was."""
        quotes, count = sum(text.count(self.quote) for text in self.taken), 0
        while quotes % 2:
            if not (text := self.again.popleft() if self.again else next(self._lines, "")):
                raise InputError(
                    Message("the quote that opens on line {line} is never closed", line=line)
                )
            quotes, count = quotes + text.count(self.quote), count + 1
        return count

    def _lines_with_ends(self, chunks: Iterable[str]) -> Iterator[str]:
        """A quoted cell keeps the line ends that it was written with.

        An overlong line loses its middle, but never an odd number of quotes.
        """
        unfinished: list[str] = []
        size = lost_quotes = 0
        for chunk in filter(None, chunks):
            lines = io.StringIO(chunk, newline="").readlines()
            if unfinished and unfinished[-1].endswith("\r") and lines[0] != "\n":
                yield "".join(unfinished)
                unfinished, size = [], 0
            if size > self.longest:
                end = lines[0][len(lines[0].rstrip("\r\n")) :]
                lost_quotes += lines[0].count(self.quote)
                if not end:
                    continue
                lines[0], lost_quotes = self.quote * (lost_quotes % 2) + end, 0
            rest = "" if lines[-1].endswith("\n") else lines.pop()
            if lines:
                lines[0] = "".join([*unfinished, lines[0]])
                unfinished, size = [], 0
                yield from lines
            if rest:
                unfinished.append(rest)
                size += len(rest)
        if unfinished:
            yield "".join(unfinished) + self.quote * (lost_quotes % 2)


def delimited_rows(
    chunks: Iterable[str], separator: str, quote: str = '"', written: deque[str] | None = None
) -> Iterator[Row]:
    """Yield the rows with their first lines. A stray quote spoils its own line and no other.

    `written` gets each row's text, and then no row is cut short: one that is too long is rejected.
    """
    # The limit is the process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_RECORD_CHARS))
    feed = _Feed(chunks, quote)
    reader = csv.reader(
        feed, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True
    )
    line, reread = 1, 0
    documents: list[int] = []  # Their columns, once a header has named them.
    while True:
        feed.taken, feed.size = [], 0
        try:
            row = Row(line, next(reader))
            if len(feed.taken) > 1 and _are_rows(feed.taken, separator, row, documents):
                row = _recovered(line, feed, separator, overlong=False)
        except StopIteration:
            return
        except (csv.Error, _Overlong) as error:
            if documents and isinstance(error, _Overlong):
                row = _before_document(line, feed, separator, documents)
                if written is not None:
                    written.append("")
                    row = row._replace(rejection=DOCUMENT_TOO_LARGE)
                yield row
                line += len(feed.taken) + feed.skip_row(line)
                continue
            row = _recovered(line, feed, separator, isinstance(error, _Overlong))
            reread += sum(len(text) + 16 for text in feed.again) if feed.size > 4096 else 0
            if reread > _MAX_REREAD_CHARS:
                raise InputError(
                    Message("too many quotes are never closed, up to line {line}", line=line)
                ) from None
        if len(row.cells) > MAX_TABLE_COLUMNS:
            row = Row(line, feed.taken[:1], gettext_noop("more than 16,384 cells"))
        if line <= HEADER_WITHIN and not documents and is_document_header(row.cells):
            documents = [at for at, cell in enumerate(row.cells) if document_role(cell)]
            feed.longest = MAX_DOCUMENT_RECORD_CHARS
        if row.cells:
            if written is not None:
                written.append("".join(feed.taken))
            yield row
        line += len(feed.taken)


def _before_document(line: int, feed: _Feed, separator: str, documents: list[int]) -> Row:
    """Of a row that is too long to hold, keep the cells up to its document, if one is a URL."""
    first = feed.taken[0]
    cells = feed.split(first[:MIB].rstrip(), separator)
    if any(map(is_url, cells[: documents[0]])):
        return Row(line, [*cells[: documents[0]], OMITTED])
    return Row(line, [first[:1000].rstrip()], DOCUMENT_TOO_LARGE)


def _are_rows(lines: list[str], separator: str, row: Row, documents: list[int]) -> bool:
    """Two stray quotes can pair up, and make one cell of the whole rows between them.

    That is valid CSV too, so it is read as such unless the first line's URL would be lost in it.
    """
    if any("\n" in cell for at, cell in enumerate(row.cells) if at in documents):
        return False
    counts = {text.count(separator) for text in lines}
    if len(counts) > 1 or 0 in counts or not all("://" in text for text in lines):
        return False
    worded = any(f"{separator} " in text for text in lines)
    return separator == "\t" or not (worded or "://" in lines[0].partition('"')[0])


def _recovered(line: int, feed: _Feed, separator: str, overlong: bool) -> Row:
    first, *rest = feed.taken
    feed.again.extendleft(reversed(rest))
    feed.taken = [first]
    if overlong and not rest:
        return Row(line, [first[:1000]], TOO_LARGE)
    if separator == "\t" and feed.quote == '"':  # Most programs that write tabs quote nothing.
        return Row(line, [_unquoted(cell) for cell in first.rstrip("\r\n").split("\t")])
    cells = feed.split(first.rstrip("\r\n") + "\n", separator)
    if feed.quote == "'":  # An apostrophe that is not doubled ends no cell.
        between = rf"' *{re.escape(separator)} *'"
        if (text := first.strip())[0] == text[-1] == "'":
            return Row(line, re.split(between, text[1:-1]))
    if not cells[-1].endswith("\n"):  # Text after a closing quote, which harms nothing.
        return Row(line, cells)
    return Row(line, [first], gettext_noop("a quote is never closed"))


def _unquoted(cell: str) -> str:
    text = cell.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else cell
