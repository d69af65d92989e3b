"""What each character counts as in a word, as a table that compiled code can read.

A character is entered when it is first met: all 1.1 million would take seconds at every start.
"""

import unicodedata
from collections.abc import Iterable

import numpy as np

# An entry holds a character's normal form above these flags, and is 0 while it is unknown.
SEPARATOR, LETTER, ALONE = 1, 2, 4
CONTEXTUAL = 8  # It does not normalise to one character, whatever its neighbours.
FLAG_BITS = 4

TABLE = np.zeros(0x110000, np.uint32)

# Han, kana, bopomofo and Hangul syllables.
_CJK = (
    (0x2E80, 0x2FDF),
    (0x3005, 0x3007),
    (0x3040, 0x31FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7A3),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)


def normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def kind_of(character: str) -> int:
    """Classify a normalised character. Marks count as letters, or Thai words would fall apart."""
    code = ord(character)
    # Variation selectors are marks, but only say how to draw an emoji or an ideograph.
    selector = 0xFE00 <= code <= 0xFE0F or 0xE0100 <= code <= 0xE01EF
    if selector or unicodedata.category(character)[0] not in "LNM":
        return SEPARATOR
    return ALONE if any(first <= code <= last for first, last in _CJK) else LETTER


def learn(codes: Iterable[int]) -> None:
    for code in codes:
        form = normalised(chr(code))
        kinds = {kind_of(character) for character in form}
        simple = (len(form) == 1 or kinds == {SEPARATOR}) and not any(map(_combines, form))
        TABLE[code] = ord(form[0]) << FLAG_BITS | kind_of(form[0]) | CONTEXTUAL * (not simple)


def _combines(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"
