"""Tells a file that is one document from one that holds records."""

import json
import re

from dedupsite.readers.containers.chunks import HEAD_BYTES
from dedupsite.readers.detect.encoding import marked_encoding
from dedupsite.readers.detect.format import structured_format
from dedupsite.readers.detect.separator import document_separator
from dedupsite.readers.fields.documents import looks_like_page
from dedupsite.readers.fields.urls import (
    SEPARATORS,
    is_comment,
    is_full_url,
    is_path,
    is_url,
    without_suffix,
)
from dedupsite.readers.formats import FORMATS

_HEAD_LINES = 100
_CELL_END = re.compile(f"[{SEPARATORS}]")
_SITEMAP = re.compile(r"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
# Any address has one of these, and few sentences do.
_MAY_LINK = re.compile(r"/|\.\w")
_TOOLS_LINE = re.compile(r"(?:\[[^\]]+\] - |[1-5]\d\d +[A-Z]{3,7} ).*://")
_JSON_START = re.compile(r"""\s*(?:\[\s*)*(?:\{\s*"[^"\n]*"\s*:|\[\s*"[^"\n]*"\s*[,\]])""")


def is_prose(head: bytes, base: str | None) -> bool:
    """Say whether a text file that starts so is neither a list of URLs nor another format."""
    codec, mark = marked_encoding(head)
    text = head[len(mark) :].decode(codec or "utf-8", "replace")
    if looks_like_page(text):
        return True
    written = (line.strip() for line in text.splitlines()[:_HEAD_LINES])
    lines = [line for line in written if line and not is_comment(line, base)]
    if not lines:
        return True
    kind = structured_format(lines)
    if kind == "sitemap":
        return not _SITEMAP.search(text)
    if kind and (FORMATS[kind].start or _is_json(lines, whole=len(head) < HEAD_BYTES)):
        return False
    if (separator := document_separator(lines[:1])) and f"{separator} " not in lines[0]:
        return False
    listed = [line for line in lines if _MAY_LINK.search(line) and _is_entry(line)]
    return 2 * len(listed) <= len(lines) and 2 * sum(map(len, listed)) < sum(map(len, lines))


def _is_json(lines: list[str], whole: bool) -> bool:
    """Articles start with brackets too, as `[1]` and `{{Infobox` do."""
    text = "\n".join(lines)
    if not _JSON_START.match(text):
        return False
    if not whole or len(lines) > 1:
        return True
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _is_entry(line: str) -> bool:
    """Say whether a line is a URL, or a row with one, and not a sentence that mentions one."""
    if "。" in line and not is_full_url(line):
        return False
    words = without_suffix(line).split()
    if len(words) <= 4 and any(map(is_full_url, words[:2])):
        return True
    if _TOOLS_LINE.match(line) or (is_full_url(line) and " | " in line):
        return True
    cells = [cell.strip(' "') for cell in _CELL_END.split(without_suffix(line), 50)]
    if " " not in cells[0] and (is_url(cells[0]) or is_path(cells[0])) and ", " not in line:
        return True
    return any(" " not in cell and is_full_url(cell) for cell in cells)
