"""Shows texts: by an excerpt, and side by side with their differences."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

import numpy as np

from dedupsite.catalog.records import text_of
from dedupsite.review.clustering.boilerplate import Boilerplates
from dedupsite.review.models import Clustering
from filters.compiling import Array
from filters.urls.spelling import mask_in_prose
from similarity.texts.boilerplate import common_words, words_within
from similarity.texts.shingles import shingled
from similarity.texts.words import Runs

SHOWN_CHARACTERS = 100_000
_MOST_ALIGNED_LINES = 2000
_STYLES = ("", "differs", "boilerplate")

Piece = tuple[str, str]  # Some text, and one of the styles.


class Comparison(NamedTuple):
    rows: list[tuple[list[Piece], list[Piece]]]
    cut: bool
    has_boilerplate: bool


def compare(clustering: Clustering, first: int, second: int) -> Comparison:
    """A word differs if no shingle that it is part of is in the other text.

    That is what the similarity counts, and it takes linear time, as an edit script would not.
    """
    common = Boilerplates(clustering).of_texts({first, second})
    texts = [mask_in_prose(text_of(clustering.collection_id, n)) for n in (first, second)]
    sides = [common_words(text, common[n]) for text, n in zip(texts, (first, second), strict=True)]
    shingles = [shingled(Runs(words, np.array([0, len(words)]))).hashes for words, _, _ in sides]
    lines = []
    for text, (words, edges, ignored), own, other in zip(
        texts, sides, shingles, reversed(shingles), strict=True
    ):
        shared = words_within(np.isin(own, other), len(words))
        styles = np.where(ignored, 2, np.where(shared, 0, 1))
        lines.append(_lines(text[:SHOWN_CHARACTERS], edges, styles))
    return Comparison(
        _aligned(*lines),
        any(len(text) > SHOWN_CHARACTERS for text in texts),
        any(ignored.any() for _, _, ignored in sides),
    )


def _lines(text: str, edges: Array, styles: Array) -> list[list[Piece]]:
    by_character = bytearray(len(text))
    last_end, last_style = 0, 0
    shown = np.searchsorted(edges[:, 1], len(text), "right")
    for (start, end), style in zip(edges[:shown].tolist(), styles.tolist(), strict=False):
        # What lies between two words of one style takes it too.
        since = last_end if style == last_style else start
        by_character[since:end] = bytes([style]) * (end - since)
        last_end, last_style = end, style
    lines, at = [], 0
    for line in text.splitlines(keepends=True):
        pieces = []
        for style, run in groupby(by_character[at : at + len(line)]):
            pieces.append((text[at : (at := at + len(list(run)))], _STYLES[style]))
        lines.append(pieces)
    return lines


def _aligned(
    left: list[list[Piece]], right: list[list[Piece]]
) -> list[tuple[list[Piece], list[Piece]]]:
    """Put equal lines level with each other, so that long texts do not drift apart."""
    blocks = [(0, len(left), 0, len(right))]
    if max(len(left), len(right)) <= _MOST_ALIGNED_LINES:
        a, b = (["".join(text for text, _ in line) for line in side] for side in (left, right))
        blocks = [opcode[1:] for opcode in SequenceMatcher(None, a, b).get_opcodes()]
    return [
        ([p for line in left[i:j] for p in line], [p for line in right[m:n] for p in line])
        for i, j, m, n in blocks
    ]
