"""Tells which of the pages that stay are probably copies all the same."""

import re
from collections import Counter

from filters.outlines import IMAGE, visible_text
from similarity.pages.content.addresses import own_address, value_of
from similarity.pages.content.blocks import (
    shows_a_choice,
    weight,
    wording,
)
from similarity.pages.content.main_content import MainContent
from similarity.pages.copies.carried import comparable_blocks, differing_pairs
from similarity.pages.copies.differences import share_a_canonical

MAX_DIFFERING_SHARE = 0.2  # Of their bytes.


def is_probable_copy(a: MainContent, b: MainContent) -> bool:
    """Say whether they differ in little, and in nothing that marks a variant or a later page."""
    same_path = own_address(a.visit)[0] == own_address(b.visit)[0]
    if a.visit.title != b.visit.title or not (same_path or share_a_canonical(a.visit, b.visit)):
        return False
    most = MAX_DIFFERING_SHARE * (a.size + b.size)
    if sum(map(len, {*a.main_lines} ^ {*b.main_lines})) > most:
        return False
    # One sentence in place of another is what a tab or a variant looks like.
    first, second = _sentences(a), _sentences(b)
    if first - second and second - first:
        return False
    these, those = (Counter(block.text for block in own) for own in comparable_blocks(a, b))
    differing = [*(these - those), *(those - these)]
    values = {value_of(pair).lower() for pair in differing_pairs(a.visit, b.visit)}
    words = set(re.findall(r"\w+", visible_text(" ".join(differing)).lower()))
    if (
        not differing
        or values & words
        or any(shows_a_choice(text) or IMAGE in text for text in differing)
    ):
        return False
    return sum(map(weight, differing)) <= most


def _sentences(content: MainContent) -> set[str]:
    return {wording(b.shown) for b in content.main if not (b.heading_level or b.is_link)}
