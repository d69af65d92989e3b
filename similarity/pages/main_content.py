"""Reads the main content of one site's pages. Every command that needs it gets it here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

from filters.outlines import (
    AROUND_THE_CONTENT,
    IMAGE,
    MOUNTED,
    NAVIGATION,
    SCRIPTED,
    TAG_LETTERS,
    Block,
    Outline,
    visible_text,
)
from similarity.pages.addresses import (
    base_url,
    own_address,
    resolved_outline,
    session_tokens,
    split_address,
    value_of,
    without_tokens,
)
from similarity.pages.blocks import heading_level, is_link, shown_text, weight
from similarity.pages.layouts import Layout, Sample, layout_of
from similarity.pages.template import Template
from similarity.pages.visits import Loader, Visit
from similarity.pages.volatile import Twins, Volatile, learn_volatile, place_of

T = TypeVar("T")

MAX_SAMPLED_PAGES, MAX_SAMPLED_TWINS, MAX_SAMPLED_CHARACTERS = 400, 200, 20_000_000
MAX_CACHED_CHARACTERS = 20_000_000
# A page with scripts, and fewer bytes of its own than this, may be drawn by them.
MIN_OWN_BYTES = {"": 1, SCRIPTED: 60, SCRIPTED + MOUNTED: 1000}


@dataclass
class MainContent:
    visit: Visit
    layout: str
    flags: str
    before: list[Block]  # These and `after` are outside the main region, and are not the template.
    main: list[Block]
    after: list[Block]
    template: list[Block]
    dates: list[Block]
    outline: list[Block]  # All of them, in the page's order.
    heading: str  # The text of its highest heading that is its own.

    @cached_property
    def blocks(self) -> list[Block]:
        """All that counts."""
        return [*self.before, *self.main, *self.after]

    @cached_property
    def texts(self) -> list[str]:
        return [block.text for block in self.blocks]

    @cached_property
    def main_lines(self) -> list[str]:
        """What each block of the main region shows."""
        return [shown_text(block.text) for block in self.main]

    @cached_property
    def shown(self) -> str:
        return " ".join(filter(None, map(shown_text, self.texts)))

    @cached_property
    def size(self) -> int:
        return sum(weight(block.text) for block in self.main)


class ContentReader:
    """It learns the template from the pages, which all have an outline and are of one site."""

    def __init__(self, pages: Sequence[Visit], load: Loader) -> None:
        self._pages, self._load = pages, load
        self._cache, self._cached_characters = dict[int, MainContent](), 0
        self.template = Template(
            self._sample(), lambda link: split_address(link) in self._by_address
        )
        self.volatile = Volatile()
        self.volatile = learn_volatile(self._twins(pages), self.template.texts.is_repeated)
        self._cache.clear()

    def read(self, page: Visit) -> MainContent:
        if (found := self._cache.get(page.outline)) and found.visit is page:
            return found
        flags, _, blocks = self._outline(page)
        values = map(value_of, own_address(page)[1])
        *counted, template, dates = self.template.split(page.title, blocks, values)
        session = session_tokens(template)
        if session or self.volatile:
            masked: dict[int, Block] = {}
            counted = [self._masked(own, session, masked) for own in counted]
            dates = self.without_volatile(dates)
            blocks = [masked.get(id(block), block) for block in blocks]
        before, main, after = counted
        heading = visible_text(self._heading(main))
        found = MainContent(
            page, layout_of(blocks), flags, before, main, after, template, dates, blocks, heading
        )
        self._cached_characters += sum(len(path) + len(text) for path, text in blocks)
        if self._cached_characters > MAX_CACHED_CHARACTERS:
            self._cache, self._cached_characters = {}, 0
        self._cache[page.outline] = found
        return found

    def as_written(self, content: MainContent, blocks: list[Block]) -> list[Block]:
        """Return some of its blocks, in order, with nothing in them respelled or masked."""
        (outline,) = self._load([content.visit.outline])
        lines = outline.split("\n")
        numbers = {id(block): number for number, block in enumerate(content.outline, 1)}
        return [
            Block(block.path, lines[numbers[id(block)]][len(block.path) + 1 :]) for block in blocks
        ]

    def base_of(self, page: Visit) -> str:
        """Return the URL against which its links are resolved."""
        (outline,) = self._load([page.outline])
        return base_url(page, outline)

    def sample_pages(self) -> list[Visit]:
        return spread(self._pages, MAX_SAMPLED_PAGES)

    def layout(self, content: MainContent) -> Layout:
        return self.template.layouts.get(content.layout) or Layout()

    def own_blocks(self, content: MainContent) -> list[Block]:
        """Return the main region without menus, and what every page has in that place."""
        repeats = self.layout(content).repeats
        return [b for b in content.main if NAVIGATION not in b.path and not repeats(b)]

    def is_blank(self, content: MainContent) -> bool:
        """Say whether it has too little of its own to be told from a page that scripts draw."""
        size, constants = 0, self.layout(content).constants
        for path, text in content.blocks:
            if text not in constants and not (content.flags and TAG_LETTERS["noscript"] in path):
                size += weight(text) + (IMAGE in text)
                if size >= MIN_OWN_BYTES[content.flags]:
                    return False
        return True

    def page_at(self, address: str, linking: Visit) -> Visit | None:
        """Return the fetched page that a link on another leads to."""
        path, pairs = split_address(address)
        return (
            self._by_address.get((path or own_address(linking)[0], pairs)) if address else linking
        )

    @cached_property
    def _by_address(self) -> dict[tuple[str, tuple[str, ...]], Visit]:
        return {own_address(page): page for page in self._pages}

    def _heading(self, main: list[Block]) -> str:
        headings = (block for block in main if heading_level(block) and not is_link(block.text))
        own = (
            block for block in headings if not self.template.texts.is_repeated_exactly(block.text)
        )
        return min(own, key=heading_level, default=Block("", "")).text

    def _outline(self, page: Visit) -> Outline:
        (outline,) = self._load([page.outline])
        return resolved_outline(page, outline)

    def without_volatile(self, blocks: list[Block]) -> list[Block]:
        return self._masked(blocks, set(), {}) if self.volatile else blocks

    def _masked(self, blocks: list[Block], tokens: set[str], made: dict[int, Block]) -> list[Block]:
        """`made` gets each new block, under the id of the one that it replaces."""
        kept: list[Block] = []
        for block, following in pairwise([*blocks, None]):
            assert block
            text = without_tokens(block.text, tokens) if tokens else block.text
            if text := self.volatile.masked(place_of(block.path), text) if self.volatile else text:
                new = block if text is block.text else Block(block.path, text)
                kept.append(made.setdefault(id(block), new))  # Equal lines share one block.
            elif kept and heading_level(kept[-1]) > 1 and _ends_section(following):
                kept.pop()  # A page with nothing to put under that heading lacks it.
        return kept

    def _sample(self) -> list[Sample]:
        sample, size = dict[tuple[str, str, str], Sample](), 0
        for page in self.sample_pages():
            if blocks := self._outline(page).blocks:
                sample.setdefault(_rough_identity(page, blocks), Sample(page.title, blocks))
            if (size := size + sum(len(text) for _, text in blocks)) > MAX_SAMPLED_CHARACTERS:
                break
        return list(sample.values())

    def _twins(self, pages: Sequence[Visit]) -> list[Twins]:
        """Return two fetches of each of some pages: by two tracking URLs, or on one day."""
        firsts: dict[tuple[str, str, str], Visit] = {}
        pairs: dict[str, tuple[Visit, Visit]] = {}
        for page in pages:
            day = page.response.time[:8] if page.response else ""
            first = firsts.setdefault((page.url_without_tracking, page.title, day), page)
            if first is not page:
                pairs.setdefault(page.url_without_tracking, (first, page))
            elif page.earlier:
                pairs[page.url_without_tracking] = page, replace(page, outline=page.earlier)
        twins, size = [], 0
        for first, second in spread(list(pairs.values()), MAX_SAMPLED_TWINS):
            twins.append((self.read(first).blocks, self.read(second).blocks))
            if (size := size + 2 * sum(map(len, self.read(first).texts))) > MAX_SAMPLED_CHARACTERS:
                break
        return twins


def _ends_section(following: Block | None) -> bool:
    return following is None or (heading_level(following) > 0 and not is_link(following.text))


def _rough_identity(page: Visit, blocks: list[Block]) -> tuple[str, str, str]:
    """It is equal for most copies of a page, and is known before the template is."""
    inner = [b.text for b in blocks if not AROUND_THE_CONTENT.search(b.path)] or [blocks[0].text]
    return page.title, layout_of(blocks), max(map(shown_text, inner), key=len)


def spread(items: Sequence[T], most: int) -> list[T]:
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]
