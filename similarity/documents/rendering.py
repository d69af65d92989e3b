"""Writes a document's blocks as plain text or as Markdown. Their text never becomes markup."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import groupby

from filters.outlines import (
    HIDDEN_WORD,
    IMAGE,
    INDENT,
    LINE_BREAK,
    LINK,
    LINK_END,
    STEP,
    TAG_LETTERS,
    innermost,
    visible_text,
)
from similarity.pages.content.blocks import Block, common_path

_PRE, _TABLE, _ROW, _CELL, _ITEM, _NUMBERED, _QUOTE = (
    TAG_LETTERS[tag] for tag in ("pre", "table", "tr", "td", "li", "ol", "blockquote")
)
_RANKS = 10  # A step's rank starts again after so many.
_WHITE_SPACE = {ord(LINE_BREAK): "\n", ord(INDENT): " ", ord(LINK_END): ""}
_SPECIAL = re.compile(r"[\\`*\[\]<|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_STARTS_A_BLOCK = re.compile(r"[#>+=-]|[0-9]{1,9}(?=[.)](?: |\Z))")
_PIECE = re.compile(rf"{LINK}([^ ]*) ?([^{LINK}{LINK_END}]*){LINK_END}?|[^{LINK}]+")
_PICTURE = re.compile(f"{IMAGE}([^ ]*)")
_UNSAFE_IN_ADDRESS = re.compile(r"[()<>\\|]")

# Takes an address as the page wrote it, and returns it whole, or "" if it leads to no other page.
Resolver = Callable[[str], str]


def plain_text(blocks: Sequence[Block]) -> str:
    """A line for each paragraph, item and row. Tabs part the cells, and code keeps its layout."""
    lines: list[str] = []
    for kind, own in _parts(blocks):
        if kind == _PRE:
            lines.append(_code(own))
        elif kind == _TABLE:
            lines.append(_plain_table(own))
        else:
            lines += (_indentation(block.text) + block.shown for block in own if block.shown)
    return "\n".join(filter(None, lines))


def _plain_table(blocks: list[Block]) -> str:
    rows = _rows(blocks, lambda text: _indentation(text) + visible_text(text))
    first = min((n for row in rows for n, cell in enumerate(row) if cell), default=0)
    return "\n".join("\t".join(row[first:]) for row in rows if any(row))


def _indentation(text: str) -> str:
    return " " * (len(text) - len(text.lstrip(INDENT)))


def markdown(blocks: Sequence[Block], resolve: Resolver) -> str:
    """It is CommonMark, with GitHub's tables."""

    def inline(text: str) -> str:
        return _inline(text, resolve)

    around = len(reduce(common_path, (block.path for block in blocks))) if blocks[1:] else 0
    nesting, written = _Nesting(around), list[str]()
    for kind, own in _parts(blocks):
        is_listing = kind == _TABLE and any(block.text.startswith(INDENT) for block in own)
        if kind == _PRE or is_listing:
            code = _plain_table(own) if is_listing else _code(own)
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
            pieces = [(own[0].path, f"{fence}\n{code}\n{fence}" * bool(code))]
        elif kind == _TABLE:
            pieces = [(innermost(_TABLE, own[0].path), _table(_rows(own, inline)))]
        else:
            pieces = [(block.path, _paragraph(block, inline(block.text))) for block in own]
        written += (nesting.placed(path, text) for path, text in pieces if text)
    return "".join(written).lstrip("\n")


def _parts(blocks: Sequence[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Yield each piece of code, each table of data, and the runs of other blocks between them."""
    layouts = _layout_tables(blocks)

    def holder(block: Block) -> str:
        if _PRE in block.path:
            return innermost(_PRE, block.path)
        table = innermost(_TABLE, block.path) if _CELL in block.path else ""
        return "" if table in layouts or _CELL not in block.path[len(table) :] else table

    for path, own in groupby(blocks, holder):
        yield path[-STEP:][:1], list(own)


def _layout_tables(blocks: Sequence[Block]) -> set[str]:
    """Return those that hold headings, code or other tables, or have a single cell."""
    layouts, cells = set[str](), dict[str, set[str]]()
    for block in blocks:
        if _CELL in (path := block.path):
            table = innermost(_TABLE, path)
            cells.setdefault(table, set()).add(innermost(_CELL, path))
            layouts.add(innermost(_TABLE, table[:-STEP]))
            if block.heading_level or _PRE in path:
                layouts.add(table)
    return layouts | {table for table, own in cells.items() if len(own) == 1}


def _code(blocks: list[Block]) -> str:
    texts = (HIDDEN_WORD.sub("", block.text).translate(_WHITE_SPACE) for block in blocks)
    return "\n".join(line.rstrip() for text in texts for line in text.split("\n")).strip("\n")


def _rows(blocks: list[Block], shown: Callable[[str], str]) -> list[list[str]]:
    """An empty cell has no block, but the next one's rank tells of it."""
    rows = []
    for _, row in groupby(blocks, lambda block: innermost(_ROW, block.path)):
        cells: list[str] = []
        for cell, own in groupby(row, lambda block: innermost(_CELL, block.path)):
            cells += [""] * ((int(cell[-1]) - len(cells)) % _RANKS)
            cells.append(" ".join(filter(None, (shown(block.text) for block in own))))
        rows.append(cells)
    return rows


def _table(rows: list[list[str]]) -> str:
    width = max(map(len, rows))
    lines = [f"| {' | '.join([*row, *[''] * (width - len(row))])} |" for row in rows if any(row)]
    return "\n".join([*lines[:1], "|" + " --- |" * width, *lines[1:]]) if lines else ""


def _paragraph(block: Block, text: str) -> str:
    if text and (level := block.heading_level):
        return f"{'#' * level} {text[:-1]}\\#" if text.endswith("#") else f"{'#' * level} {text}"
    if start := _STARTS_A_BLOCK.match(text):
        return f"{start[0]}\\{text[start.end() :]}" if start[0].isdecimal() else f"\\{text}"
    return text


def _inline(text: str, resolve: Resolver) -> str:
    def address(written: str) -> str:
        return _UNSAFE_IN_ADDRESS.sub(lambda c: f"%{ord(c[0]):02X}", resolve(written))

    def words(run: str) -> str:
        pieces = _PICTURE.split(run)
        pieces[::2] = (
            _SPECIAL.sub(r"\\\g<0>", HIDDEN_WORD.sub("", own).translate(_WHITE_SPACE))
            for own in pieces[::2]
        )
        pieces[1::2] = (to and f"![]({to})" for to in map(address, pieces[1::2]))
        return "".join(pieces)

    def piece(found: re.Match[str]) -> str:
        if found[1] is None:
            return (
                re.sub(r"!\Z", r"\\!", words(found[0]))
                if found.end() < len(text)
                else words(found[0])
            )
        label, to = words(found[2]), address(found[1])
        return (
            f"[{label.strip()}]({to}){' ' * label.endswith(' ')}" if to and label.strip() else label
        )

    return " ".join(_PIECE.sub(piece, text).split())


class _Nesting:
    """Puts each piece in its lists and quotations. Those around the whole document do not count."""

    def __init__(self, around: int) -> None:
        self._around = around
        self._markers: dict[str, str] = {}  # Of the open items, by path.
        self._numbers: dict[str, int] = {}  # Of the lists' latest items.

    def placed(self, path: str, text: str) -> str:
        """Return the text with its markers and indentation, and the line breaks before it."""
        first = rest = ""
        markers, is_next_item = dict[str, str](), False
        for end in range(self._around + STEP, len(path) + 1, STEP):
            if (tag := path[end - STEP]) == _QUOTE:
                first, rest = first + "> ", rest + "> "
            elif tag == _ITEM:
                item, whole = path[:end], path[: end - STEP]
                if not (marker := self._markers.get(item)):
                    self._numbers[whole] = number = self._numbers.get(whole, 0) + 1
                    marker = f"{number}. " if whole[-STEP:][:1] == _NUMBERED else "- "
                    is_next_item |= bool(self._markers) and (number > 1 or bool(markers))
                first += " " * len(marker) if item in self._markers else marker
                markers[item], rest = marker, rest + " " * len(marker)
        self._markers = markers
        return "\n" * (2 - is_next_item) + first + text.replace("\n", f"\n{rest}")
