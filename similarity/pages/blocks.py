"""Measures of an outline's blocks, which hold in any language."""

import re
from collections.abc import Iterable
from functools import lru_cache

from filters.caches import per_text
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
_MIN_LINK_SHARE = 0.5  # With less, it is a sentence that has links in it.


@per_text
def wording(text: str) -> str:
    """Return the text with a `#` for each number."""
    return NUMBER.sub("#", text) if has_digit(text) else text


@per_text
def shown_text(text: str) -> str:
    """As `visible_text`, for one block."""
    return visible_text(text)


@per_text
def weight(text: str) -> int:
    """Return the bytes that are shown. Unlike characters, they say as much in any script."""
    return len(shown_text(text).encode())


@per_text
def weight_outside_links(text: str) -> int:
    linked = "".join(label for _, label in WHOLE_LINK.findall(text)) if LINK in text else ""
    return max(0, weight(text) - len(visible_text(linked).encode()))


@per_text
def is_link(text: str) -> bool:
    """Say whether the block is there to lead elsewhere, as an entry of a menu or a list is."""
    return LINK in text and weight_outside_links(text) <= (1 - _MIN_LINK_SHARE) * weight(text)


@per_text
def has_price(text: str) -> bool:
    return bool(has_digit(text) and has_digit(shown := shown_text(text)) and _PRICE.search(shown))


def shows_a_choice(text: str) -> bool:
    """Say whether it has a price or a filled field, by which variants and filters differ."""
    return VALUE in text or has_price(text)


def has_field(text: str) -> bool:
    return FIELD in text


def heading_level(block: Block) -> int:
    """Return 1 to 6, or 0 if it is no heading."""
    return _HEADING_LEVELS.get(block.path[-STEP : 1 - STEP], 0)


def link_targets(blocks: Iterable[Block]) -> list[str]:
    return [address for _, text in blocks if LINK in text for address in _link_targets(text)]


@per_text
def _link_targets(text: str) -> tuple[str, ...]:
    return tuple(found[1] for found in WHOLE_LINK.finditer(text))


@lru_cache(maxsize=20_000)
def common_path(first: str, second: str) -> str:
    """Return the path of the innermost element that holds both."""
    length = min(len(first), len(second))
    while first[:length] != second[:length]:
        length -= STEP
    return first[:length]
