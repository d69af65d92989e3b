"""Measures of an outline's blocks, which hold in any language."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from filters.outlines import (
    FIELD,
    IMAGE,
    LINK,
    STEP,
    TAG_LETTERS,
    VALUE,
    WHOLE_LINK,
    Block,
    visible_text,
)

_DAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_MONTH = r"(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} )?"
# A number, a date with its time, or a token with a digit in it.
NUMBER = re.compile(
    rf"(?<![A-Za-z0-9_]){_DAY}{_MONTH}[A-Za-z_]*+[0-9][A-Za-z0-9_]*+"
    rf"(?:[-:./,+ 年月日时時分]++{_MONTH}[0-9][A-Za-z0-9_]*+)*+"
)
ADDRESS = re.compile(f"[{LINK}{IMAGE}][^ \n]*")
has_digit = re.compile("[0-9]").search
_CURRENCY = r"(?:[$€£¥￥₹₽₩₺₪฿₫元円원]|(?:USD|EUR|GBP|CNY|RMB|CHF|JPY|kr|zł|Kč|Ft|lei|руб)\b)"
_PRICE = re.compile(rf"{_CURRENCY}\.? ?[0-9]|[0-9] ?{_CURRENCY}")
_HEADING_LEVELS = {TAG_LETTERS[f"h{level}"]: level for level in range(1, 7)}
_MAX_MEASURED_CHARACTERS, _CHARACTERS_OF_AN_ENTRY = 2_000_000, 100
_MIN_LINK_SHARE = 0.5  # With less, it is a sentence that has links in it.


def wording(text: str) -> str:
    """Return the text with a `#` for each number."""
    return NUMBER.sub("#", text) if has_digit(text) else text


class _Measures(NamedTuple):
    shown: str
    weight: int
    outside_links: int


class _RecentMeasures(dict[str, _Measures]):
    """Several stages measure each block, and a template's blocks are on every page."""

    _characters = 0

    def __missing__(self, text: str) -> _Measures:
        if self._characters > _MAX_MEASURED_CHARACTERS:
            self.clear()
            self._characters = 0
        self._characters += len(text) + _CHARACTERS_OF_AN_ENTRY
        shown = visible_text(text)
        size = len(shown.encode())
        linked = [label for _, label in WHOLE_LINK.findall(text)] if LINK in text else ()
        in_links = len(visible_text("".join(linked)).encode()) if linked else 0
        measures = self[text] = _Measures(shown, size, max(0, size - in_links))
        return measures


_measures = _RecentMeasures()


def shown_text(text: str) -> str:
    """As `visible_text`, for one block."""
    return _measures[text].shown


def weight(text: str) -> int:
    """Return the bytes that are shown. Unlike characters, they say as much in any script."""
    return _measures[text].weight


def weight_outside_links(text: str) -> int:
    return _measures[text].outside_links


def is_link(text: str) -> bool:
    """Say whether the block is there to lead elsewhere, as an entry of a menu or a list is."""
    if LINK not in text:
        return False
    _, size, outside = _measures[text]
    return outside <= (1 - _MIN_LINK_SHARE) * size


def has_price(text: str) -> bool:
    return bool(has_digit(text) and _PRICE.search(shown_text(text)))


def shows_a_choice(text: str) -> bool:
    """Say whether it has a price or a filled field, by which variants and filters differ."""
    return VALUE in text or has_price(text)


def has_field(text: str) -> bool:
    return FIELD in text


def heading_level(block: Block) -> int:
    """Return 1 to 6, or 0 if it is no heading."""
    return _HEADING_LEVELS.get(block.path[-STEP : 1 - STEP], 0)


def link_targets(blocks: Iterable[Block]) -> list[str]:
    return [found[1] for block in blocks for found in WHOLE_LINK.finditer(block.text)]


def common_path(first: str, second: str) -> str:
    """Return the path of the innermost element that holds both."""
    length = min(len(first), len(second))
    while first[:length] != second[:length]:
        length -= STEP
    return first[:length]
