"""Finds the sections of a main region that only quote other pages, as "Recently viewed" does."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from filters.outlines import IMAGE, STEP
from similarity.pages.content.blocks import Block, common_path, link_targets, wording
from similarity.pages.content.main_content import ContentReader, MainContent
from similarity.pages.content.volatile import place_of
from similarity.pages.visits import Visit

MAX_TEASERS = 20  # More are a list's entries.
MIN_SECTIONS, MAX_TRIED_SECTIONS = 3, 20  # Under one heading.
# Of their targets. Only some pages may have the section, but a list's entries never do.
MIN_SHARE_WITH_THE_HEADING = 0.15
MIN_QUOTED_SHARE = 0.7  # Of their text. The rest is labels, such as "Add to cart".
_ELLIPSIS = re.compile(r"\W+\Z")


class Teasers:
    """Learns under which of a site's headings they stand, since one page may not show it.

    A plain list of links, such as "See also", is its page's own. Teasers have pictures or excerpts.
    """

    def __init__(self, reader: ContentReader) -> None:
        self._volatile = reader.volatile.places  # Twins have shown that these never stay the same.
        cards = defaultdict[str, list[tuple[list[Block], Visit]]](list)
        for page in reader.sample_pages():
            for section in _later_sections(reader.read(page)):
                if len(own := cards[section[0].text]) < MAX_TRIED_SECTIONS and _has_cards(section):
                    own.append((section, page))
        self._headings = {
            heading
            for heading, own in cards.items()
            if len(own) >= MIN_SECTIONS and _usually_teasers(own, reader)
        }

    def blocks_of(self, content: MainContent) -> set[Block]:
        found: set[Block] = set()
        for heading, *entries in _later_sections(content) if self._headings else ():
            if heading.text in self._headings:
                found.update([heading, *_up_to_the_last_card(entries, entries)])
        for section in sections(content.outline) if self._volatile else ():
            changing = [block for block in section if place_of(block.path) in self._volatile]
            if section[0].heading_level > 1 and any(block.is_link for block in changing):
                found.update([section[0], *_up_to_the_last_card(section[1:], changing)])
        return found


def _later_sections(content: MainContent) -> Iterator[list[Block]]:
    return (own for own in islice(sections(content.blocks), 1, None) if own[0].heading_level > 1)


def _has_cards(section: list[Block]) -> bool:
    entries = section[1:]
    return any(b.is_link for b in entries) and any(
        IMAGE in b.text or not b.is_link for b in entries
    )


def _up_to_the_last_card(entries: list[Block], cards: list[Block]) -> list[Block]:
    """What follows the element that holds the links is the page's again."""
    links = [block.path for block in cards if block.is_link]
    holder = common_path(links[0][:-STEP], links[-1][:-STEP]) if links else None
    return [block for block in entries if holder is not None and block.path.startswith(holder)]


def _usually_teasers(found: list[tuple[list[Block], Visit]], reader: ContentReader) -> bool:
    quotes = [*filter(None, (_quotes(section, page, reader) for section, page in found))]
    addresses = sum(own.addresses for own in quotes)
    if sum(own.with_heading for own in quotes) <= MIN_SHARE_WITH_THE_HEADING * addresses:
        return False
    sizes = Counter[bool]()
    for own in quotes:
        known = wording(own.text)
        for text in own.excerpts:
            sizes[wording(text) in known] += len(text)
    return sizes[True] >= MIN_QUOTED_SHARE * sizes.total()


def are_teasers(section: list[Block], own: MainContent, reader: ContentReader) -> bool:
    """Say whether it only quotes pages that have such a section too, as lists do not."""
    if not (quotes := _quotes(section, own.visit, reader)):
        return False
    is_mutual = 2 * quotes.with_heading > quotes.addresses
    return is_mutual and all(text in quotes.text for text in quotes.excerpts)


class _Quotes(NamedTuple):
    addresses: int
    with_heading: int  # Of their pages, those that have the section too.
    text: str  # All that their pages show.
    excerpts: list[str]  # What the section shows besides its links.


def _quotes(section: list[Block], page: Visit, reader: ContentReader) -> _Quotes | None:
    heading, *entries = section
    addresses = list(dict.fromkeys(link_targets(entries)))
    if heading.heading_level < 2 or not 0 < len(addresses) <= MAX_TEASERS:
        return None
    found = (reader.page_at(address, page) for address in addresses)
    others = [reader.read(target) for target in found if target and target.title != page.title]
    with_heading = sum(heading.text in target.texts for target in others)
    shown = (block.shown for block in entries if not block.is_link)
    return _Quotes(
        len(addresses),
        with_heading,
        " ".join(target.shown for target in others),
        [_ELLIPSIS.sub("", text) for text in shown],
    )


def sections(blocks: list[Block]) -> Iterator[list[Block]]:
    section: list[Block] = []
    for block in blocks:
        if section and block.heading_level and not block.is_link:
            yield section
            section = []
        section.append(block)
    if section:
        yield section
