"""Tells loose text that mentions URLs from a list or a table of them."""

import re
from collections import Counter

from dedupsite.readers.batch import AmbiguousInput
from dedupsite.readers.detect.separator import document_separator
from dedupsite.readers.fields.prose_urls import urls_in
from dedupsite.readers.fields.scans import FINDING
from dedupsite.readers.fields.url_column import name_rank
from dedupsite.readers.fields.urls import SEPARATORS, is_full_url, is_link, is_url
from dedupsite.readers.formats.csv import delimited_rows
from filters.messages import Message

_SOME = 0.3  # Of the lines that have a URL.
_MOST = 0.8
_HEADER_WITHIN = 20
_MARKDOWN_RULE = re.compile(r"\|? *:?-{3,}:? *\|[-:| ]*").fullmatch
_CELL_END = re.compile(f"[{SEPARATORS}]")
_MARKED_TITLE = re.compile(r"\S+ +[|–—-] +\S").match
_ENDED = re.compile(r"(?i)\w+://[^/\s]+\s|\S+(?:/|\.(?:s?html?|php|aspx?|jsp|pdf))\s").match
# A query may go on with any words, but hardly with a capital after an id.
_GOES_ON = re.compile(
    r"(?!\S*=[\w-]{0,20}\d[\w-]{0,20} [^ -@\[-~])[^\s?]*+\?.*"
    r"|.*\s(?=\S*?(?:\S/|[=&]))\S*+|.*\.[A-Za-z]\w{1,4}"
).fullmatch


def is_loose_text(lines: list[str]) -> bool:
    """Say whether many of the URLs stand inside a sentence, markup, or a tool's line."""
    # A table's cells may hold Markdown.
    if (separator := document_separator(lines[:1])) and separator not in "| ":
        return False
    if any(map(_MARKDOWN_RULE, lines)) and any(
        "](" in line or "<http" in line or ("://" in line and "|" not in line) for line in lines
    ):
        return True
    if document_separator(lines) or _has_header(lines) or _has_url_column(lines):
        return False
    inside = whole = 0
    for line in (line[:2000] for line in lines):
        cells = [cell.strip(" \"'") for cell in _CELL_END.split(line, 100)]
        sentence = ", " in line and any(" " in cell and "://" in cell for cell in cells)
        alone = not sentence and any(is_link(cell) and " " not in cell for cell in cells)
        if is_link(cells[0]) or alone:
            whole += 1
        elif FINDING(line) or next(urls_in(line), None):
            inside += 1
    return inside > _SOME * (inside + whole)


def _has_url_column(lines: list[str]) -> bool:
    """Say whether nearly all rows have a URL in the same cell, whatever their other cells say."""
    text = "\n".join(lines)
    for separator in filter(text.__contains__, "\t,;"):
        rows = [row.cells[:100] for row in delimited_rows([text], separator)]
        tight = f"{separator} http" not in text  # Unlike the comma of a sentence.
        places = Counter(
            (len(row), at)
            for row in rows
            for at, cell in enumerate(row)
            if len(row) > 1 and is_url(cell) and ((at and tight) or " " not in cell)
        )
        if max(places.values(), default=0) >= max(2, _MOST * (len(rows) - 1)):
            return True
    return False


def has_titles(lines: list[str]) -> bool:
    """Say whether the lines are URLs that a title follows. Raises AmbiguousInput if in doubt."""
    urls = [line.replace("\u3000", " ") for line in lines if is_full_url(line)]
    spaced = [line for line in urls if " " in line]
    if _has_header(lines) or not spaced or len(spaced) <= _SOME * len(urls):
        return False
    titled = any(_ENDED(line) or _may_be_title(line) for line in spaced)
    marked = sum(" | " in s or (titled and not _GOES_ON(s)) for s in spaced if _MARKED_TITLE(s))
    if 2 * marked > len(spaced):
        return True
    if any(_CELL_END.search(line.partition(" ")[0]) for line in spaced):
        return False
    open_ended = [line for line in spaced if not _GOES_ON(line)]
    if 2 * len(open_ended) <= len(spaced):
        return False
    initials = [line.split()[1][0] for line in open_ended]
    capitals = titled and not any(map(str.islower, initials)) and not "".join(initials).isdigit()
    if any(map(_ENDED, spaced)) or (capitals and len({s.split()[0] for s in spaced}) < len(spaced)):
        return True
    if sum(map(_may_be_title, spaced)) < max(2, len(urls) / 2):
        return False
    raise AmbiguousInput(
        Message(
            "most lines go on after a space: use {--format} text if that is a title, or "
            "{--format} list if it is part of the URLs"
        )
    )


def _may_be_title(line: str) -> bool:
    """A name with spaces in it keeps one style, and a title after a URL does not."""
    url, *words = line.split()
    name = url.rpartition("/")[2]
    plain = name.isascii() and not name[:1].isupper()
    return plain and (not words[0][0].islower() or (len(words) > 2 and not name.isalpha()))


def _has_header(lines: list[str]) -> bool:
    for line, below in zip(lines[:_HEADER_WITHIN], [*lines[1:], ""], strict=False):
        if "://" in line:
            break
        cells = _CELL_END.split(line, 100)
        least = 2 if len(cells) > 1 and not re.search(r"[,;|] |，", line) else 3
        if len(cells) == 1 and len(line.split()) <= 8 and not re.match(r"[-*+] |.*\]\(", below):
            cells = line.split()
        if len(cells) > 1 and any(name_rank(cell.strip(' "')) >= least for cell in cells):
            return True
    return False
