"""Tables whose header is the row that names the wanted fields, and CSV as one."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any, NamedTuple

from dedupsite.readers.batch import InputError
from dedupsite.readers.detect.list_or_table import SEPARATOR_LINE, single_quoted_separator
from dedupsite.readers.fields.url_column import find_name
from dedupsite.readers.fields.urls import SEPARATORS
from dedupsite.readers.formats.csv import ONE_COLUMN, delimited_rows
from dedupsite.readers.formats.tables import HEADER_WITHIN, Row, column_names
from dedupsite.readers.limits import HEAD_CHARS, HEAD_LINES, MIB
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.storable import SURROGATE, one_line
from dedupsite.readers.whole.batch import Layout, Records
from dedupsite.readers.whole.json import COMMENTS, UNDECODABLE
from filters.batches import batched_by_weight

MAX_LISTED_FIELDS = 60
MIN_ROWS_LIKE_RECORDS = 2  # A header and a record. One alone may be a title with a comma.
_COMMENT = re.compile(r"#+(?:\s|\Z)|// |```").match
_BYTES_A_CELL = 60


class TableRow(NamedTuple):
    row: Row
    original: Any
    size: int


def no_such_field(missing: Iterable[str], names: Sequence[str]) -> str:
    wanted = " or ".join(f"'{one_line(name, 60)}'" for name in missing)
    listed = ", ".join(one_line(name, 60) for name in names[:MAX_LISTED_FIELDS])
    more = ", …" if len(names) > MAX_LISTED_FIELDS else ""
    return f"no record has the field {wanted}. The fields are: {listed or 'none'}{more}"


def read_csv(
    head: str,
    lines: list[str],
    chunks: Iterator[str],
    fields: Sequence[str],
    part: Part,
    has_mark: bool,
) -> Iterator[Records]:
    single = single_quoted_separator(lines)
    if declared := SEPARATOR_LINE.match(head):
        separator = declared[1]
        chunks = chain([next(chunks)[declared.end() :]], chunks)
    else:
        separator = single or max(
            [*(mark for mark in SEPARATORS if mark in head), ONE_COLUMN],
            key=lambda mark: _fit(head[:HEAD_CHARS], mark, fields),
        )
    quote, written = "'" if single else '"', deque[str](maxlen=1)

    def rows() -> Iterator[TableRow]:
        for row in delimited_rows(chunks, separator, quote, written):
            if not (text := written[0]).isascii() and SURROGATE.search(text):
                row = row._replace(rejection=UNDECODABLE)
            yield TableRow(row, (text, row.cells), len(text) + _BYTES_A_CELL * len(row.cells))

    def layout(header: TableRow, names: tuple[str, ...]) -> Layout:
        marked = has_mark or part.encoding != "utf-8"
        return Layout("csv", names, header.original[0], separator + quote, marked)

    return read_table(rows(), fields, part, layout)


def read_table(
    rows: Iterator[TableRow],
    fields: Sequence[str],
    part: Part,
    layout_of: Callable[[TableRow, tuple[str, ...]], Layout],
) -> Iterator[Records]:
    """A table with a header and no rows gives one empty batch, which has its layout."""
    rows = (each for each in rows if _filled(each.row))
    sample = list(islice(rows, HEADER_WITHIN + 10))
    if not sample:
        raise NoRecords("the table is empty")
    at = _header_index([each.row for each in sample], fields)
    header = sample[at].row.cells
    _check_rows_above([each.row for each in sample[:at]], sample[at].row)
    # A separator at the end of every line starts no column.
    width = len(header) - (header[-1] == "" and not any(_reaches(r.row, header) for r in sample))
    layout = layout_of(sample[at], tuple(column_names(header, width)))
    named = {field: find_name(field, layout.names) for field in [*fields, "id", "url"]}
    if part.one_of_several and not any(map(named.get, fields)):
        raise NoRecords(no_such_field(fields, layout.names))
    if at:
        part.warn(f"passed over {at} row(s) above the header, from line {sample[0].row.line}")
    places = [(field, layout.names.index(name)) for field, name in named.items() if name]
    is_csv = layout.format == "csv"
    below: Iterable[TableRow] = chain(sample[at + 1 :], rows)
    if is_csv and width > 1:
        below = (each for each in below if not _is_comment(each.row))
    yield Records(layout, [], [], [], part=part.name)
    for some in batched_by_weight(below, lambda each: each.size, 2 * MIB):
        if is_csv:
            is_wider = width < len(header) and any(_reaches(each.row, header) for each in some)
            widest = width + is_wider
        else:
            widest = max(len(each.row.cells) for each in some)
        if widest > len(layout.names):
            layout = layout._replace(names=tuple(column_names(header, widest)))
        lines, originals = [each.row.line for each in some], [each.original for each in some]
        records = Records(layout, lines, [], originals, part=part.name)
        for index, ((_, cells, cause), _, _) in enumerate(some):
            if cells == header:
                cause = "repeats the header"
            elif is_csv and any(map(str.strip, cells[len(header) :])):
                cause = cause or "more cells than the header has; a cell may lack its quotes"
            if cause:
                records.rejections[index], cells = cause, []
            records.values.append({name: cells[n] for name, n in places if n < len(cells)})
        yield records


def _reaches(row: Row, header: list[Any]) -> bool:
    return any(row.cells[len(header) - 1 :])


def _is_comment(row: Row) -> bool:
    """A value can start with the sign too, as `#1` and `#fff` do."""
    return len(row.cells) == 1 and bool(_COMMENT(row.cells[0]))


def _check_rows_above(above: list[Row], header: Row) -> None:
    """A record can have a field's name as a value. As the header, it would cut off those above."""
    width = _filled(header)
    least = MIN_ROWS_LIKE_RECORDS + (width == 1)  # There, a title and a subtitle are as full too.
    like_records = [
        row
        for row in above[-least:]
        if row.line >= header.line - least
        and _filled(row) >= width
        and not str(row.cells[0]).startswith(COMMENTS)
    ]
    if len(like_records) == least:
        raise InputError(
            f"line {header.line} may be the header, but the rows above it look like a table too. "
            f"Name a column of line {above[0].line}, or delete those rows"
        )


def _filled(row: Row) -> int:
    return len([cell for cell in row.cells if cell is not None and str(cell).strip()])


def _named_count(row: Row, fields: Sequence[str]) -> int:
    names = column_names(row.cells, len(row.cells))
    return 0 if row.rejection else sum(bool(find_name(field, names)) for field in fields)


def _header_index(sample: list[Row], fields: Sequence[str]) -> int:
    """Of the rows that name most fields, take the first that is too full to be a title."""
    usual = median_low(map(_filled, sample[len(sample) // 2 :]))
    scores = [
        (_named_count(row, fields), not row.rejection and 2 * _filled(row) > usual)
        for row in sample[:HEADER_WITHIN]
    ]
    return scores.index(max(scores))


def _fit(head: str, separator: str, fields: Sequence[str]) -> tuple[int, bool, float, int]:
    """The right separator shows the fields in a header, and gives the rows that header's width."""
    rows = list(islice(filter(_filled, delimited_rows([head], separator)), HEAD_LINES))
    if not rows:
        return 0, False, 0, 0
    at = _header_index(rows, fields)
    width, widths = len(rows[at].cells), Counter(len(row.cells) for row in rows[at:])
    # Under a header of one column, commas are part of the values.
    splits = width > 1 or separator == ONE_COLUMN
    return (
        _named_count(rows[at], fields),
        splits,
        widths[width] / widths.total() * (width > 1),
        width,
    )
