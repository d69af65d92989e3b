"""An outline's blocks and their measures, which hold in any language."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from filters.caches import per_text
from filters.outlines import (
    IMAGE,
    LINK,
    STEP,
    TAG_LETTERS,
    VALUE,
    WHOLE_LINK,
    visible_text,
    without_ranks,
)

_DAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_MONTH = r"(?:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6} )?"
# A number, a date with its time, or a token with a digit in it.
NUMBER = re.compile(
    rf"(?<![A-Za-z0-9_]){_DAY}{_MONTH}[A-Za-z_]*+[0-9][A-Za-z0-9_]*+"
    rf"(?:[-:./,+ 年月日时時分]++{_MONTH}[0-9][A-Za-z0-9_]*+|(?!))*+"
)
ADDRESS = re.compile(f"[{LINK}{IMAGE}][^ \n]*")
has_digit = re.compile("[0-9]").search
_CURRENCY = r"(?:[$€£¥￥₹₽₩₺₪฿₫元円원]|(?:USD|EUR|GBP|CNY|RMB|CHF|JPY|kr|zł|Kč|Ft|lei|руб)\b)"
_PRICE = re.compile(rf"{_CURRENCY}\.? ?[0-9]|[0-9] ?{_CURRENCY}")
_WORD_OR_CHARACTER = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_HEADING_LEVELS = {TAG_LETTERS[f"h{level}"]: level for level in range(1, 7)}
_MIN_LINK_SHARE = 0.5  # With less, it is a sentence that has links in it.


@dataclass(slots=True, init=False)
class Block:
    """A line of an outline, with the measures that every stage needs. It is never changed.

    A line that a site repeats is one object on all of its pages, and so is measured once.
    """

    path: str
    text: str
    shape: str  # The path without its ranks.
    heading_level: int  # 1 to 6, or 0 if it is no heading.
    shown: str
    weight: int  # The bytes that are shown. Unlike characters, they say as much in any script.
    weight_outside_links: int
    links: tuple[str, ...]  # Their addresses.
    is_link: bool  # It is there to lead elsewhere, as an entry of a menu or a list is.
    _wording: str = field(compare=False)

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.shape = path, text, without_ranks(path)
        self.heading_level = _HEADING_LEVELS.get(path[-STEP : 1 - STEP], 0)
        self.shown = visible_text(text)
        self.weight = self.weight_outside_links = size = len(self.shown.encode())
        self.links, self.is_link, self._wording = (), False, ""
        if LINK in text:
            pieces = WHOLE_LINK.split(text)
            linked = len(visible_text("".join(pieces[2::3])).encode())
            self.links = tuple(pieces[1::3])
            self.weight_outside_links = size - linked if linked < size else 0
            self.is_link = self.weight_outside_links <= (1 - _MIN_LINK_SHARE) * size

    def __iter__(self) -> Iterator[str]:
        return iter((self.path, self.text))

    def __hash__(self) -> int:
        return hash((self.path, self.text))

    @property
    def wording(self) -> str:
        if not self._wording:
            self._wording = wording(self.text)
        return self._wording

    def with_text(self, text: str) -> "Block":
        return self if text == self.text else Block(self.path, text)


@per_text
def wording(text: str) -> str:
    """Return the text with a `#` for each number."""
    return NUMBER.sub("#", text) if has_digit(text) else text


@per_text
def weight(text: str) -> int:
    """As `Block.weight`, for a text alone."""
    return len(visible_text(text).encode())


@per_text
def is_link(text: str) -> bool:
    """As `Block.is_link`, for a text alone."""
    return LINK in text and Block("", text).is_link


@per_text
def has_price(text: str) -> bool:
    return bool(has_digit(text) and has_digit(shown := visible_text(text)) and _PRICE.search(shown))


def shows_a_choice(text: str) -> bool:
    """Say whether it has a price or a filled field, by which variants and filters differ."""
    return VALUE in text or has_price(text)


def shown_by(blocks: Iterable[Block]) -> str:
    return " ".join([block.shown for block in blocks if block.shown])


def words_in(text: str) -> list[str]:
    """They are in lower case. In Chinese and Japanese, each character is one."""
    return _WORD_OR_CHARACTER.findall(text.lower())


def word_pairs(text: str) -> set[tuple[str, str]]:
    """Each is two words in a row."""
    return set(pairwise(words_in(text)))


def link_targets(blocks: Iterable[Block]) -> list[str]:
    return [address for block in blocks for address in block.links]


@lru_cache(maxsize=20_000)
def common_path(first: str, second: str) -> str:
    """Return the path of the innermost element that holds both."""
    length = min(len(first), len(second))
    while first[:length] != second[:length]:
        length -= STEP
    return first[:length]
