"""Tells a table from a list whose URLs have commas in them, and finds its separator."""

import re
from collections import Counter
from enum import Enum

from dedupsite.readers.batch import AmbiguousInput
from dedupsite.readers.fields.document_columns import document_role, is_document_header
from dedupsite.readers.fields.url_column import find_name, name_rank
from dedupsite.readers.fields.urls import SEPARATORS, is_full_url, is_link, is_path, is_url
from dedupsite.readers.formats.csv import ONE_COLUMN, delimited_rows
from dedupsite.readers.formats.tables import HEADER_WITHIN
from dedupsite.readers.parts import Part
from filters.messages import Message, gettext_noop

# Shares of the first rows. A table's rows agree, but for a few titles, remarks and broken lines.
_MOST, _OVER_HALF, _HALF = 0.8, 0.6, 0.5
_DOCUMENT_HEADER_WITHIN, _NAMES_WITHIN = 10, 20  # Lines from the top.
_CELLS_LOOKED_AT = 1000
_NAMES = {
    "\t": gettext_noop("tab"),
    ",": gettext_noop("comma"),
    ";": gettext_noop("semicolon"),
    "|": gettext_noop("bar"),
    "，": gettext_noop("comma"),
    " ": gettext_noop("space"),
}
# What follows a URL in a table, and hardly ever ends one.
_VALUE = re.compile(
    r"(?i)(?:20[0-6]|30[1-8]|40[0-9]|41[0-8]|429|50[0-4])|\d{4}[-/]\d\d?[-/]\d\d?(?:[T ].*)?"
    r"|(?:text|image|application)/[\w.+-]+|true|false|get|post|ok|[\d.]+%"
    r"|(?:19|20)\d{12}|(?-i:[A-Z2-7]{32})|warc/revisit"
)
# A time, a digest, a type or a key, as a web archive's index has them between spaces.
_INDEX_FIELD = re.compile(
    r"(?:19|20)\d{12}|[A-Z2-7]{32}|(?:text|image|application|warc)/[\w.+-]+|[\w-]+,[\w,:-]+\)/.*"
).fullmatch
_REST_OF_URL = re.compile(r"\S*[/=&]\S*|.*\.[A-Za-z]{2,5}")
_ENDS_IN_A_STATUS = re.compile(r"[,;][1-5]\d\d\Z").search
_BARE_HOST = re.compile(r"(?:\w+://)?[^/?#]+")


class _Verdict(Enum):
    LIST = 0
    DOUBT = 1
    TABLE = 2


def find_separator(lines: list[str], part: Part) -> str | None:
    """Return the separator of a table with these first lines, or None for a plain list."""
    # Texts are full of separators and URLs, so only their header can be trusted.
    if separator := document_separator(lines):
        return separator
    if _is_index(lines):
        return " "
    insisted = part.options.format == "csv" or bool(part.options.column)
    text = "\n".join(lines)
    splits = {
        separator: [row.cells for row in delimited_rows([text], separator) if not row.rejection]
        for separator in SEPARATORS + " "
        if separator in text
    }
    verdicts = {sep: _judge(lines, rows, sep, part) for sep, rows in splits.items()}
    if tables := [sep for sep in splits if verdicts[sep] is _Verdict.TABLE]:
        best = max(tables, key=lambda sep: _fit(splits[sep], sep))
        if best != "\t" and not insisted and all(map(is_url, lines)):
            part.warn(
                Message(
                    "read as a table, split at each {what}; if that is part of the URLs, use "
                    "{--format} list",
                    what=_NAMES[best],
                )
            )
        return best
    if doubtful := [sep for sep in splits if verdicts[sep] is _Verdict.DOUBT]:
        if insisted:
            return doubtful[0]
        names = [f"column {n + 1}" for n in range(_usual_width(splits[doubtful[0]])[0])]
        part.found_format("csv")
        part.show_instead(
            names, [dict(zip(names, row, strict=False)) for row in splits[doubtful[0]]]
        )
        raise AmbiguousInput(
            Message(
                "every line has a {what} after the start of its URL: use {--format} csv if the "
                "file is a table, or {--format} list if that is part of the URLs",
                what=_NAMES[doubtful[0]],
            )
        )
    if _is_one_column(lines, part):
        return ONE_COLUMN
    regular = [
        sep
        for sep in splits
        if _usual_width(splits[sep]) >= (2, _MOST) and _share(splits[sep]) >= _MOST
    ]
    if part.options.format == "csv" or (insisted and part.options.column not in ("1", "url")):
        return next((sep for sep in regular if sep != " "), ONE_COLUMN)
    common = [sep for sep in splits if _share(splits[sep]) > _HALF]
    if common and len(lines) > 1 and any(map(is_url, lines)):
        hint = "" if common[0] == " " else Message("; if the file is a table, use {--format} csv")
        part.warn(
            Message(
                "most lines have a {what}, which was read as part of the URL{hint}",
                what=_NAMES[common[0]],
                hint=hint,
            )
        )
    return None


def _is_index(lines: list[str]) -> bool:
    """Its URLs and keys may have commas, which separate nothing."""
    rows = [line.split(" ") for line in lines if not re.search(r'[\t"]|[,;|] ', line)]
    rows = [row for row in rows if not _ENDS_IN_A_STATUS(row[0])]
    rows = [row for row in rows if any(map(is_full_url, row)) and any(map(_INDEX_FIELD, row))]
    return len(rows) >= _MOST * len(lines) and _usual_width(rows)[1] >= _MOST


def is_spaced_table(lines: list[str]) -> bool:
    linked = [row for row in map(str.split, lines) if any(map(_is_address, row))]
    return _is_index(lines) or (
        bool(linked)
        and _judge_spaced(linked, len(lines), _usual_width(linked)[1]) is _Verdict.TABLE
    )


def document_separator(lines: list[str]) -> str | None:
    """Return the separator of a header that names a document, if the lines start with one."""
    if len(lines) > 1 and document_role(lines[0].strip('"')):
        listed = sum(is_link(line) and " " not in line for line in lines[1:])
        return None if 2 * listed >= len(lines) - 1 else ONE_COLUMN
    for number, line in enumerate(lines[:_DOCUMENT_HEADER_WITHIN]):
        if number and _is_address(lines[number - 1]):
            break
        for separator in SEPARATORS:
            cells = [cell.strip(' "') for cell in line.split(separator, _CELLS_LOOKED_AT)]
            if len(cells) > 1 and is_document_header(cells):
                return separator
    return None


def _share(rows: list[list[str]]) -> float:
    return sum(len(row) > 1 for row in rows) / max(len(rows), 1)


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """Return the commonest number of cells, and the share of rows that have it."""
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    return width, count / max(len(rows), 1)


def _is_address(cell: str) -> bool:
    return is_url(cell) or is_path(cell)


def _fit(rows: list[list[str]], separator: str) -> tuple[bool, float, bool, int]:
    """Rank the separators that all give a table: the right one leaves whole, clean URLs."""
    width, share = _usual_width(rows)
    others = set(SEPARATORS + '"') - {separator}
    urls = [cell for row in rows for cell in row if _is_address(cell)]
    clean = sum(not others & set(cell) for cell in urls) / max(len(rows), 1)
    headed = any(
        len(row) == width and not any(map(_is_address, row)) for row in rows[:_NAMES_WITHIN]
    )
    return separator != " ", round(share + min(clean, 1) + headed, 1), separator == "\t", width


def _judge(lines: list[str], rows: list[list[str]], separator: str, part: Part) -> _Verdict:
    linked = [row for row in rows if any(map(_is_address, row))]
    first = rows.index(linked[0]) if linked else len(rows)
    width, share = _usual_width(linked or rows)
    if separator == " ":
        return _judge_spaced(linked, len(rows), share)
    for row in rows[: min(first, HEADER_WITHIN)] if linked else rows[:1]:
        rank = 0 if is_link(row[0]) else max(map(name_rank, row))
        wanted = part.options.column and find_name(part.options.column, row)
        fits = len(row) == width and share >= _OVER_HALF and sum(map(bool, row)) > max(1, width / 2)
        if len(row) > 1 and (rank == 3 or (rank == 2 and len(row) <= width) or wanted or fits):
            return _Verdict.TABLE
    if not linked:
        regular = width > 1 and share >= _MOST and len(rows) > 1 and not part.options.base
        return _Verdict.TABLE if regular and not any(is_link(r[0]) for r in rows) else _Verdict.LIST
    split = [row for row in linked if len(row) > 1]
    if separator == "\t":
        return _Verdict.TABLE if len(split) >= len(linked) / 2 else _Verdict.LIST
    if sum(not _is_address(row[0]) for row in split) >= len(linked) / 2:
        return _Verdict.TABLE
    if len(split) < _MOST * len(linked):
        sure = sum(map(_shows_cells, split))
        return _Verdict.TABLE if sure > 1 and sure >= len(linked) / 2 else _Verdict.LIST
    quoted = sum(f'{separator}"' in line for line in lines) >= len(linked) / 2
    return _Verdict.TABLE if quoted else _judge_url_first(split, share)


def _judge_url_first(rows: list[list[str]], share: float) -> _Verdict:
    """Each of these rows could be one URL."""
    in_query = all("?" in row[0] for row in rows)
    second_url = all(any(map(is_full_url, row[1:])) for row in rows)
    if in_query and not any(re.search(r"\s", cell) for row in rows for cell in row[1:]):
        statuses = len(rows) > 1 and all(_VALUE.fullmatch(row[1]) for row in rows)
        return _Verdict.DOUBT if statuses or (second_url and len(rows) > 1) else _Verdict.LIST
    if sum(map(_shows_cells, rows)) >= len(rows) / 2:
        return _Verdict.TABLE
    if len(rows) == 1 or all(_REST_OF_URL.fullmatch(row[-1]) for row in rows):
        return _Verdict.LIST
    worded = sum(any(" " in cell for cell in row[1:]) for row in rows) >= len(rows) / 3
    return _Verdict.TABLE if worded and share >= _MOST and not in_query else _Verdict.DOUBT


def _shows_cells(row: list[str]) -> bool:
    url, *rest = row
    if _BARE_HOST.fullmatch(url) or not rest[-1]:
        return True
    return any(is_full_url(cell) or _VALUE.fullmatch(cell.strip()) for cell in rest)


def _judge_spaced(linked: list[list[str]], count: int, share: float) -> _Verdict:
    """A URL may hold spaces, so they separate only where no URL could explain them."""

    def shows_cells(row: list[str]) -> bool:
        if not _is_address(row[0]):
            return any(map(is_full_url, row[1:]))
        if _ENDS_IN_A_STATUS(row[0]):
            return False
        return len(row) > 1 and bool(is_full_url(row[1]) or _VALUE.fullmatch(row[1]))

    sure = sum(map(shows_cells, linked))
    same_place = len({next(i for i, c in enumerate(row) if _is_address(c)) for row in linked}) == 1
    if (
        sure > 1
        and sure >= _MOST * len(linked)
        and sure >= count / 2
        and (share >= _MOST or same_place)
    ):
        return _Verdict.TABLE
    return _Verdict.LIST


def _is_one_column(lines: list[str], part: Part) -> bool:
    """A header or quotes make a table of what has no separator."""
    if any(line[0] == line[-1] == '"' and _is_address(line[1:]) for line in lines):
        return True
    for line in lines[:_NAMES_WITHIN]:
        if is_link(line):
            break
        name = line.strip('"')
        if name_rank(name) >= 2 or (part.options.column and find_name(part.options.column, [name])):
            return True
        if name_rank(name) and len(name.split()) <= 3 and line is lines[0] and len(lines) > 1:
            return True
    return False
