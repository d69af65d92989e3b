"""The links and formulas of a worksheet's cells, which openpyxl leaves out when it streams."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice, pairwise, product

from openpyxl.utils.cell import range_boundaries

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, file_chunks
from dedupsite.readers.fields.urls import is_url
from dedupsite.readers.formats.xml import Elements
from dedupsite.readers.limits import MAX_SHEET_ROWS
from filters.messages import Message, gettext_noop

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_FORMULA = re.compile(r'(?i)\s*=?\s*HYPERLINK\(\s*"((?:[^"]|""|(?!))*+)"\s*[,;)]')

_FORMULA_TAG = re.compile(rb"[<:]f[\s/>]")


def unescaped(text: str) -> str:
    """Undo the `_x000D_` form, in which a workbook writes a UTF-16 unit."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def sheet_links(archive: zipfile.ZipFile, path: str) -> dict[tuple[int, int], str]:
    """Return the web address behind each linked cell, by its row and column from 1."""
    links: dict[tuple[int, int], str] = {}
    if not _mentions_links(archive, path):
        return links
    targets = _targets(archive, path)
    formula, room = "", 2 * MAX_SHEET_ROWS
    for tags, attributes, text in Elements(_chunks(archive, path)):
        target, cells = "", None
        if tags[-1] == "f":
            formula = (
                match[1].replace('""', '"') if (match := _FORMULA.match(unescaped(text))) else ""
            )
        elif tags[-1] == "c":
            target, cells, formula = formula, attributes.get("r"), ""
        elif tags[-1] == "hyperlink":
            key = next((value for name, value in attributes.items() if name.endswith(":id")), "")
            target, cells = targets.get(key, ""), attributes.get("ref")
            if target and attributes.get("location"):
                target += "#" + unescaped(attributes["location"])
        if cells and target and is_url(target):
            left, top, right, bottom = range_boundaries(cells)
            if not (left and top):
                continue
            rows = range(top, min(bottom, MAX_SHEET_ROWS) + 1)
            for place in islice(product(rows, range(left, right + 1)), room + 1):
                links[place] = target
                room -= 1
            if room < 0:
                raise InputError(
                    Message(
                        "the sheet has more than {limit} links", limit=f"{2 * MAX_SHEET_ROWS:,}"
                    )
                )
    return links


def formula_without_value(archive: zipfile.ZipFile, path: str) -> str | None:
    """Return the first cell, such as `C2`, whose formula no spreadsheet program has worked out.

    A plain link does not count, since the formula itself holds its target.
    """
    neighbours = pairwise(chain([b""], _chunks(archive, path)))
    if not any(_FORMULA_TAG.search(before[-2:] + chunk) for before, chunk in neighbours):
        return None
    is_formula = has_value = False
    for tags, attributes, text in Elements(_chunks(archive, path)):
        if tags[-2:] == ("c", "f"):
            is_formula = not _FORMULA.match(unescaped(text))
        elif tags[-1] in ("v", "is"):
            has_value = bool(text) or tags[-1] == "is"
        elif tags[-1] == "c":
            # A result that is an empty text has the type `str`.
            if is_formula and not has_value and attributes.get("t") != "str":
                return attributes.get("r", "?")
            is_formula = has_value = False
    return None


def _chunks(archive: zipfile.ZipFile, path: str) -> Iterator[bytes]:
    with archive.open(path) as file:
        yield from file_chunks(file)


def _mentions_links(archive: zipfile.ZipFile, path: str) -> bool:
    """Searching is far quicker than parsing. It also finds a row too large to hold."""
    found, tail, without_row = False, b"", 0
    for chunk in _chunks(archive, path):
        data = tail + chunk
        linked = b"yperlink" in data or b"YPERLINK" in data
        found, tail = found or linked, data[-8:]
        without_row = 0 if linked or b"row" in data else without_row + len(chunk)
        if without_row > 64 * CHUNK_BYTES:
            raise InputError(gettext_noop("the sheet has a row of more than 32 MiB"))
    return found


def _targets(archive: zipfile.ZipFile, path: str) -> dict[str, str]:
    folder, name = posixpath.split(path)
    relations = f"{folder}/_rels/{name}.rels"
    if relations not in archive.namelist():
        return {}
    return {
        attributes.get("Id", ""): attributes.get("Target", "")
        for _, attributes, _ in Elements(_chunks(archive, relations))
        if attributes.get("Type", "").endswith("/hyperlink")
    }
