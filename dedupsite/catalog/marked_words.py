"""Marks the words by which two versions of a line differ, for a page."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from filters.urls.spelling import mask_in_prose
from similarity.changes.edits import shared_start

# A number stays whole, and Chinese and Japanese go by the character. Spaces stay with the word.
_WORD = re.compile(r"(?:\d+(?:[.,:]\d+)+|[^\W\u3040-\u9fff]+|\S)\s*|\s+")
MAX_ALIGNED_PAIRS = 40_000  # Of words. Beyond it, all from the first difference to the last.
MAX_MARKED_LINES = 40  # Of one diff, so that a page of long diffs still opens at once.
SHORT_LINES, SHORT_CHARACTERS = 8, 1200  # A longer diff would push the next rows out of sight.

Piece = tuple[str, bool]  # Some text, and whether the other version lacks it.


class MarkedLine(NamedTuple):
    sign: str  # "-" if it went, "+" if it came, and empty for a remark.
    pieces: list[Piece]


class MarkedDiff(NamedTuple):
    lines: list[MarkedLine]
    is_short: bool


def marked_diff(diff: Sequence[str]) -> MarkedDiff:
    """A line that went is compared with one that came right after it. Passwords are masked."""
    signed = [(line[0], line[2:]) if line[:2] in ("- ", "+ ") else ("", line) for line in diff]
    texts = [mask_in_prose(text) for _, text in signed]
    pieces = [[(text, False)] for text in texts]
    for n in range(min(len(diff), MAX_MARKED_LINES) - 1):
        if (signed[n][0], signed[n + 1][0]) == ("-", "+"):
            pieces[n : n + 2] = _marked_pair(texts[n], texts[n + 1])
    return MarkedDiff(
        [MarkedLine(sign, own) for (sign, _), own in zip(signed, pieces, strict=True)],
        len(diff) <= SHORT_LINES and sum(map(len, diff)) <= SHORT_CHARACTERS,
    )


def _marked_pair(old: str, new: str) -> list[list[Piece]]:
    sides = _WORD.findall(old), _WORD.findall(new)
    a, b = ([word.rstrip() for word in words] for words in sides)
    start = shared_start(a, b)
    end = shared_start(a[start:][::-1], b[start:][::-1])
    a, b = a[start : len(a) - end], b[start : len(b) - end]
    differing = [{*range(start, start + len(words))} for words in (a, b)]
    if len(a) * len(b) <= MAX_ALIGNED_PAIRS:
        for *firsts, size in SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks():
            for own, first in zip(differing, firsts, strict=True):
                own.difference_update(range(start + first, start + first + size))
    return [*map(_pieces, sides, differing)]


def _pieces(words: list[str], differing: set[int]) -> list[Piece]:
    pieces: list[Piece] = []
    for differs, run in groupby(range(len(words)), differing.__contains__):
        text = "".join(words[n] for n in run)
        bare = text.rstrip() if differs else text
        pieces += [(bare, differs), (text[len(bare) :], False)]
    return [piece for piece in pieces if piece[0]]
