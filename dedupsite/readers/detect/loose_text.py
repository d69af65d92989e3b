"""Tells loose text that mentions URLs from a list or a table of them."""

import re

from dedupsite.readers.batch import AmbiguousInput
from dedupsite.readers.detect.separator import SEPARATORS, document_separator
from dedupsite.readers.fields.prose_urls import urls_in
from dedupsite.readers.fields.url_column import name_rank
from dedupsite.readers.fields.urls import is_full_url, is_link
from filters.messages import Message

_SOME = 0.3  # Of the lines that have a URL.
_HEADER_WITHIN = 20
_CELL_END = re.compile(f"[{SEPARATORS}]")
_MARKED_TITLE = re.compile(r"\S+ +[|–—-] +\S").match
_ENDED = re.compile(r"(?i)\w+://[^/\s]+\s|\S+(?:/|\.(?:s?html?|php|aspx?|jsp|pdf))\s").match
_GOES_ON = re.compile(r"\S*\?.*|.*(?:\S/\S*|[=&]\S*|\.[A-Za-z]\w{1,4})").fullmatch


def is_loose_text(lines: list[str]) -> bool:
    """Say whether many of the URLs stand inside a sentence, markup, or a tool's line."""
    if document_separator(lines) or _has_header(lines):
        return False
    inside = whole = 0
    for line in (line[:2000] for line in lines):
        cells = [cell.strip(" \"'") for cell in _CELL_END.split(line, 100)]
        sentence = ", " in line and any(" " in cell and "://" in cell for cell in cells)
        alone = not sentence and any(is_link(cell) and " " not in cell for cell in cells)
        if is_link(cells[0]) or alone:
            whole += 1
        elif next(urls_in(line), None):
            inside += 1
    return inside > _SOME * (inside + whole)


def has_titles(lines: list[str]) -> bool:
    """Say whether the lines are URLs that a title follows. Raises AmbiguousInput if in doubt."""
    urls = [line for line in lines if is_full_url(line)]
    spaced = [line for line in urls if " " in line]
    if _has_header(lines) or not spaced or len(spaced) <= _SOME * len(urls):
        return False
    marked = sum(bool(_MARKED_TITLE(s) and (" | " in s or not _GOES_ON(s))) for s in spaced)
    if 2 * marked > len(spaced):
        return True
    if any(_CELL_END.search(line.partition(" ")[0]) for line in spaced):
        return False
    open_ended = [line for line in spaced if not _GOES_ON(line)]
    if 2 * len(open_ended) <= len(spaced):
        return False
    capitals = all(not line.split()[1][0].islower() for line in open_ended)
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
    for line in lines[:_HEADER_WITHIN]:
        if "://" in line:
            break
        cells = _CELL_END.split(line, 100)
        cells = line.split() if len(cells) == 1 and len(line.split()) <= 8 else cells
        if len(cells) > 1 and any(name_rank(cell.strip(' "')) == 3 for cell in cells):
            return True
    return False
