"""Finds the notices and the headings of reply forms, by which a page's second URL can differ."""

import re

from filters import outlines
from filters.outlines import FORM, IMAGE, STEP, WHOLE_LINK, visible_text
from similarity.pages.content.addresses import split_address, value_of
from similarity.pages.content.blocks import (
    Block,
    has_digit,
    is_link,
    link_targets,
    shows_a_choice,
    weight,
)
from similarity.pages.content.main_content import MainContent
from similarity.pages.copies.carried import differing_pairs
from similarity.pages.forms import asks_for_a_view

MAX_NOTICE_BYTES = 400  # A longer text says something of its own.
MAX_HEADING_BYTES = 100  # A longer heading over a form may be the question that it asks.
MAX_BLOCKS_ABOVE_THE_TEXT_AREA = 30
MIN_SHARED_BYTES = 60  # With less in common, the notice may be the page's point.


def only_notices(a: MainContent, b: MainContent, these: list[Block], those: list[Block]) -> bool:
    """Say whether one only adds a notice, or the two only head their reply forms differently."""
    shared = {block.text for block in these} & {block.text for block in those}
    about_version = _lines_about_the_version(a, b)
    rests, notices = [], []
    for blocks in (these, those):
        of_form, start = _around_reply_forms(blocks), _first_paragraph(blocks, shared)
        rest, own = [], []
        for n, block in enumerate(blocks):
            if n in of_form or (block.path in about_version and block.text not in shared):
                continue
            if block.text in shared:
                rest.append(block.text)
            elif shows_a_choice(block.text) or IMAGE in block.text:
                return False
            elif outlines.NOTICE in block.path or n < start:
                own.append(block)
            else:
                return False
        rests.append(rest)
        notices.append(own)
    added = [*notices[0], *notices[1]]
    unmarked = [block for block in added if outlines.NOTICE not in block.path]
    shared_size, size = sum(map(weight, rests[0])), sum(block.weight for block in added)
    return (
        rests[0] == rests[1]
        and not (all(notices) and unmarked)  # One line in place of another makes a variant.
        and not _names_a_value(unmarked, a, b)
        and size <= min(MAX_NOTICE_BYTES, shared_size)
        and shared_size >= MIN_SHARED_BYTES
    )


def _lines_about_the_version(a: MainContent, b: MainContent) -> set[str]:
    """Return the paths of the short lines that link to one and the same diff or history."""
    links = [
        {
            (address, block.path)
            for block in own.main
            if "=" in block.text and block.weight <= MAX_HEADING_BYTES
            for address in link_targets([block])
            if any(map(asks_for_a_view, split_address(address)[1]))
        }
        for own in (a, b)
    ]
    both = {address for address, _ in links[0]} & {address for address, _ in links[1]}
    return {path for own in links for address, path in own if address in both}


def _names_a_value(blocks: list[Block], a: MainContent, b: MainContent) -> bool:
    """Say whether they name what one of the URLs chose, as "Colour: red" does."""
    pairs = differing_pairs(a.visit, b.visit)
    text = visible_text(WHOLE_LINK.sub("", " ".join(block.text for block in blocks))).lower()
    values = (value for pair in pairs if (value := value_of(pair).lower()))
    names = (pair.partition("=")[0].lower() for pair in pairs)
    return any(re.search(rf"\b{re.escape(word)}\b", text) for word in (*values, *names))


def _first_paragraph(blocks: list[Block], shared: set[str]) -> int:
    paragraphs = (
        n
        for n, block in enumerate(blocks)
        if block.text in shared and block.weight >= MIN_SHARED_BYTES
    )
    return next(paragraphs, 0)


def _around_reply_forms(blocks: list[Block]) -> set[int]:
    """Return the positions of the heading, links and pictures of a form to write a reply in."""
    positions = set[int]()
    for area in (n for n, block in enumerate(blocks) if block.text == outlines.TEXT_AREA):
        path = blocks[area].path
        if FORM not in path:
            continue
        container = path[: path.rindex(FORM) // STEP * STEP]
        for n in range(area, max(-1, area - MAX_BLOCKS_ABOVE_THE_TEXT_AREA), -1):
            own, text = blocks[n]
            if n in positions or not own.startswith(container):
                break
            if blocks[n].heading_level:
                if weight(text) <= MAX_HEADING_BYTES and not has_digit(visible_text(text)):
                    positions.add(n)
                break
            if is_link(text):
                positions.add(n)
            elif FORM not in own:
                break
    return positions
