"""Tells a list from a table and from running text, and reads it as that."""

import re
from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import Batch
from dedupsite.readers.detect.loose_text import has_titles, is_loose_text
from dedupsite.readers.detect.separator import find_separator, is_spaced_table
from dedupsite.readers.fields.scans import has_banner
from dedupsite.readers.fields.urls import is_link, trimmed
from dedupsite.readers.formats import FORMATS
from dedupsite.readers.formats.csv import delimited_rows
from dedupsite.readers.formats.plain import read_plain
from dedupsite.readers.formats.tables import read_table
from dedupsite.readers.limits import HEAD_CHARS, HEAD_LINES
from dedupsite.readers.parts import NoRecords, NoURLColumn, Part
from dedupsite.readers.records import batches
from filters.messages import Message, gettext_noop

_SEPARATOR_LINE = re.compile(r'(?i)\ufeff?"?sep=([^\r\n"\w])"?[,;\t ]*(?=[\r\n])')


def read_list_or_table(
    head: str, lines: list[str], chunks: Iterator[str], part: Part
) -> Iterator[Batch]:
    if declared := _SEPARATOR_LINE.match(head):
        separator: str | None = declared[1]
        chunks = chain([next(chunks)[declared.end() :]], chunks)
    elif not (part.options.format or part.options.column) and _is_text(head, lines):
        part.found_format("text")
        yield from batches(FORMATS["text"].read(chunks, part), part)
        return
    else:
        separator = find_separator(lines, part) if lines else None
    part.found_format("csv" if separator else "list")
    if separator:
        yield from batches(read_table(delimited_rows(chunks, separator), part, separator), part)
        return
    whole = len(head) < HEAD_CHARS and len(lines) < HEAD_LINES
    relative = part.options.base and not any(" " in line for line in lines)
    if part.one_of_several and lines and whole and not relative and not any(map(is_link, lines)):
        raise NoRecords(gettext_noop("it holds no URLs"))
    if part.one_of_several and part.options.column not in (None, "1", "url"):
        raise NoURLColumn(Message("it is a plain list: leave out {--column}"))
    yield from read_plain(chunks, part)


def _is_text(head: str, lines: list[str]) -> bool:
    if has_banner([trimmed(line) for line in head.splitlines()[:HEAD_LINES]]):
        return True
    return is_loose_text(lines) or (not is_spaced_table(lines) and has_titles(lines))
