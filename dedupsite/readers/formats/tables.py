"""Rows of cells to records: finds the header under any titles, and the URL's column."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from dedupsite.readers.batch import Detail
from dedupsite.readers.fields.document_columns import (
    document_columns,
    document_role,
    is_document_header,
)
from dedupsite.readers.fields.documents import with_column_document, without_large_bodies
from dedupsite.readers.fields.requests import Requests
from dedupsite.readers.fields.url_column import choose_column, find_name, name_rank, take_sample
from dedupsite.readers.fields.urls import is_comment, is_link, is_path, is_url, trimmed
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, one_for_each_url, unreadable
from dedupsite.readers.storable import one_line, unused_name
from filters.messages import Message, gettext_noop

HEADER_WITHIN = 50
_SPILLS = gettext_noop("more cells than the header has; the text may lack its quotes")
_FIGURE = re.compile(r"[-+]?\d[\d.,:/% -]*")


class Row(NamedTuple):
    """Cells are JSON values. A row that could not be split has its source as its one cell."""

    line: int
    cells: list[Any]
    rejection: str | None = None


class Link(str):
    """The target of a cell that shows other text."""

    label: Any = ""


def read_table(rows: Iterator[Row], part: Part, separator: str = "") -> Iterator[Record]:
    """Yield a record for every row below the header that is neither empty nor a comment."""
    sample, rows = take_sample((row for row in rows if _filled(row)), lambda row: row.cells)
    if not sample:
        raise NoRecords(gettext_noop("the table is empty"))
    at = _header_index(sample, part)
    header = sample[at].cells if at is not None else []
    start = 0 if at is None else at + 1
    if start == len(sample) and not any(map(is_link, header)) and _is_named(header):
        raise NoRecords(gettext_noop("the table is empty below its header"))
    base = part.options.base
    # A row that reaches its document is no comment, though a text or an id may start with #.
    reach = next((i for i, cell in enumerate(header) if document_role(cell)), None)
    data = [
        row for row in sample[start:] if not row.rejection and not _is_remark(row, 0, base, reach)
    ]
    widths = Counter(len(row.cells) for row in data).most_common()
    width = max(len(header), widths[0][0] if widths else 0)
    names = column_names(header, max([width, *(size for size, _ in widths)]))
    shown = [dict(zip(names, row.cells, strict=False)) for row in data]
    column = choose_column(names, shown, part)
    index, requests = names.index(column) if column else len(names), Requests(column, shown, part)
    documents = [name for name in document_columns(names) if name != column]
    reach = reach if documents else None
    if titles := [row.line for row in sample[: at or 0] if not _is_remark(row, 0, base)]:
        part.warn(
            Message(
                "passed over {count} row(s) above the header, from line {line}",
                count=len(titles),
                line=titles[0],
            )
        )
    if not header and any(cell in ("POST", "PUT", "PATCH") for row in data for cell in row.cells):
        part.warn(
            gettext_noop(
                "to compare these rows as requests, add a header that names method and body"
            )
        )
    for row in islice(rows, start, None):
        line, cells, rejection = row
        if rejection:
            yield unreadable(line, str(cells[0]), rejection)
            continue
        if _is_remark(row, index, base, reach):
            continue
        if separator and not documents and _holds_rows(cells, index, separator):
            joined = Message(
                "a cell that starts on line {line} has lines that look like rows",
                line=line,
            )
            part.warn(joined, "quotes")
        if len(cells) > len(names):
            names = column_names(header, len(cells))
        columns = dict(zip(names, cells, strict=False))
        cell = columns.get(column) if documents and column == "id" else columns.pop(column, None)
        if not separator:
            _unlink(columns, column, cell)
        text = "" if cell is None else str(cell)
        if documents and not separator:  # A sheet does not store the empty cells at a row's end.
            columns = {**columns, **{name: "" for name in documents if name not in columns}}
        if cells == header:
            yield Record(line, text, None, gettext_noop("repeats the header"))
        elif documents and separator and not text.strip() and any(cells[len(header) :]):
            yield unreadable(line, separator.join(cells), _SPILLS)
        elif header and separator in (",", ";", "|") and _overflows(row, width, index, part):
            reason = gettext_noop("more cells than the header has; the URL may lack its quotes")
            yield Record(line, text, Detail(columns), reason)
        else:
            record = requests.record(line, text, columns, columns)
            record = with_column_document(record, part) if documents else record
            yield from one_for_each_url(without_large_bodies(record, part), part)


def _holds_rows(cells: list[str], index: int, separator: str) -> bool:
    """Say whether a quoted cell has a line with a URL just where a row has it."""
    if "\n" not in "".join(cells):
        return False
    inner = (line.split(separator) for cell in cells for line in cell.split("\n")[1:])
    return any(len(row) == len(cells) > max(index, 1) and is_url(row[index]) for row in inner)


def _filled(row: Row) -> int:
    return sum(cell is not None and bool(str(cell).strip()) for cell in row.cells)


def _is_remark(row: Row, url_index: int, base: str | None, reach: int | None = None) -> bool:
    """`#1,https://…` is a numbered row, and `#https://…,200` one that is commented out."""
    first = row.cells[0]
    if not isinstance(first, str) or not is_comment(first.lstrip(), base):
        return False
    if reach is not None and len(row.cells) > reach and not is_url(first.lstrip("# ")):
        return False
    if re.fullmatch(r"#[A-Z/0!?]{3,7}", first):  # A spreadsheet's #N/A or #REF!.
        return False
    if _filled(row) == 1:
        return True
    if url_index == 0:
        return first.startswith("# ") or is_url(first.lstrip("# "))
    return first.startswith("# ") and not any(map(is_link, row.cells[url_index : url_index + 1]))


def _unlink(columns: dict[str, Any], column: str, cell: Any) -> None:
    for name, value in columns.items():
        if isinstance(value, Link):
            columns[name] = value.label
    if isinstance(cell, Link) and cell.label != "":
        columns[unused_name(f"{column} text", columns)] = cell.label


def _overflows(row: Row, width: int, index: int, part: Part) -> bool:
    """Say whether a separator in the URL itself is the likely cause of a row's extra cells."""
    cells = row.cells
    if len(cells) <= max(width, index + 1) or not any(cell.strip() for cell in cells[width:]):
        return False
    if "?" in cells[index] and re.fullmatch(r"\S+", cells[index + 1]):
        return True
    part.warn(
        Message("line {line} has more cells than the header; check its URL", line=row.line),
        kind="wide",
    )
    return False


def column_names(header: Sequence[Any], width: int) -> list[str]:
    names: dict[str, None] = {}
    for index in range(width):
        cell = header[index] if index < len(header) else None
        name = one_line(trimmed("" if cell is None else str(cell))) or f"column {index + 1}"
        names[unused_name(name, names)] = None
    return list(names)


def _rank(cell: Any) -> int:
    return name_rank(cell) if isinstance(cell, str) and len(cell) < 80 else 0


def _is_named(header: Sequence[Any]) -> bool:
    return any(_rank(cell) or document_role(cell) for cell in header)


def _document_header(sample: list[Row]) -> int | None:
    """Return the place of a row that names a document, and is fuller than all above it."""
    fullest = 0
    for at, row in enumerate(sample[:HEADER_WITHIN]):
        if row.rejection or _is_remark(row, 0, None):
            continue
        if _filled(row) > fullest and is_document_header(row.cells):
            return at
        fullest = max(fullest, _filled(row))
    return None


def _header_index(sample: list[Row], part: Part) -> int | None:
    """Return the header's place. When in doubt a row is data, which is never lost unseen."""
    if (documented := _document_header(sample)) is not None:
        return documented
    linked = [
        {i for i, cell in enumerate(row.cells) if _is_address(cell)} if not row.rejection else set()
        for row in sample
    ]
    counts = Counter(index for indexes in linked for index in indexes)
    usual = Counter(_filled(row) for row, at in zip(sample, linked, strict=True) if at)
    width = usual.most_common(1)[0][0] if usual else 1
    best: tuple[tuple[bool, int, int], int] | None = None
    above: list[int] = []
    for at, row in enumerate(sample[:HEADER_WITHIN]):
        if linked[at]:
            above.append(at)
        if linked[at] or row.rejection or len(above) > 3:
            continue
        texts = [trimmed(str(cell)) for cell in row.cells]
        wanted = bool(part.options.column and find_name(part.options.column, texts))
        below = [i for i in range(len(texts)) if counts[i] > sum(i in linked[a] for a in above)]
        named = max((_rank(texts[i]) for i in (below if counts else range(len(texts)))), default=0)
        filled = _filled(row)
        if filled == 1 and texts[0].startswith("#") and not wanted:
            continue
        if above and not ((wanted or named) and _are_titles(sample, linked, above, at, below)):
            continue
        if not wanted and named < 2 and not _could_be_header(texts, below, filled, width):
            continue
        score = (wanted, min(filled, width), named)
        if best is None or score > best[0] or (score == best[0] and not named and filled == 1):
            best = score, at
    if best and not best[0][0] and best[0][2] < 2 and counts:
        part.warn(Message("line {line} was taken as the header", line=sample[best[1]].line))
    return best[1] if best else None


def _is_address(cell: Any) -> bool:
    return isinstance(cell, Link) or is_url(cell) or is_path(cell)


def _could_be_header(texts: list[str], below: list[int], filled: int, width: int) -> bool:
    if any(is_link(texts[i]) for i in below) or any(map(_FIGURE.fullmatch, texts)):
        return False
    if below and not any(texts[i] for i in below):
        return False
    if width == 1:
        return filled > 1 or any(map(_rank, texts))
    return filled >= max(2, width / 2)


def _are_titles(
    sample: list[Row], linked: list[set[int]], above: list[int], at: int, below: list[int]
) -> bool:
    """Say whether the rows with URLs above a header are a preamble, as `Site: https://…` is."""
    header = sample[at]
    if header.line > sample[at - 1].line + 1 and _filled(header) > 1:
        return True
    return all(
        _filled(sample[i]) < _filled(header) - (len(above) > 1) or not linked[i] & set(below)
        for i in above
    )
