"""Tells a list from a table and from running text, and reads it as that."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import Batch
from dedupsite.readers.detect.loose_text import has_titles, is_loose_text
from dedupsite.readers.detect.separator import find_separator, is_spaced_table
from dedupsite.readers.fields.scans import has_banner
from dedupsite.readers.fields.urls import SEPARATORS, is_link, trimmed
from dedupsite.readers.formats import FORMATS
from dedupsite.readers.formats.csv import delimited_rows
from dedupsite.readers.formats.plain import read_plain
from dedupsite.readers.formats.tables import read_table
from dedupsite.readers.limits import HEAD_CHARS, HEAD_LINES
from dedupsite.readers.parts import NoRecords, NoURLColumn, Part
from dedupsite.readers.records import batches
from filters.messages import Message, gettext_noop

SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=([^\r\n"\w])"?[,;\t ]*(?=[\r\n])')
# It starts the line, or follows only numbers, which some programs leave bare.
_SINGLE_QUOTED_CELL = re.compile(rf"(?:[\d.]*+[{SEPARATORS}] *+|(?!))*+'[^']*+'").match
_BESIDE_A_QUOTE = re.compile(rf"(?<=['\d]) ?([{SEPARATORS}])(?= ?'| ?\d+(?:\1|\Z))").findall


def read_list_or_table(
    head: str, lines: list[str], chunks: Iterator[str], part: Part
) -> Iterator[Batch]:
    single = single_quoted_separator(lines)
    if declared := SEPARATOR_LINE.match(head):
        separator: str | None = declared[1]
        chunks = chain([next(chunks)[declared.end() :]], chunks)
    elif single:
        separator = single
    elif not (part.options.format or part.options.column) and _is_text(head, lines):
        part.found_format("text")
        yield from batches(FORMATS["text"].read(chunks, part), part)
        return
    else:
        separator = find_separator(lines, part) if lines else None
    part.found_format("csv" if separator else "list")
    if separator:
        rows = delimited_rows(chunks, separator, "'" if single else '"')
        yield from batches(read_table(rows, part, separator), part)
        return
    whole = len(head) < HEAD_CHARS and len(lines) < HEAD_LINES
    relative = part.options.base and not any(" " in line for line in lines)
    if part.one_of_several and lines and whole and not relative and not any(map(is_link, lines)):
        raise NoRecords(gettext_noop("it holds no URLs"))
    if part.one_of_several and part.options.column not in (None, "1", "url"):
        raise NoURLColumn(Message("it is a plain list: leave out {--column}"))
    yield from read_plain(chunks, part)


def single_quoted_separator(lines: list[str]) -> str | None:
    """Return the separator of a table whose cells stand in single quotes."""
    quoted = [line for line in lines if _SINGLE_QUOTED_CELL(line)]
    found = Counter(mark for line in quoted for mark in _BESIDE_A_QUOTE(line))
    if not found or 2 * len(quoted) <= len(lines) or any(line[0] == '"' for line in lines):
        return None
    return str(max(SEPARATORS, key=found.__getitem__))


def _is_text(head: str, lines: list[str]) -> bool:
    if has_banner([trimmed(line) for line in head.splitlines()[:HEAD_LINES]]):
        return True
    return is_loose_text(lines) or (not is_spaced_table(lines) and has_titles(lines))
