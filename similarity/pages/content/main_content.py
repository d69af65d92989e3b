"""Reads the main content of one site's pages. Every command that needs it gets it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import TypeVar

from filters.caches import per_text
from filters.outlines import (
    AROUND_THE_CONTENT,
    IMAGE,
    MOUNTED,
    NAVIGATION,
    SCRIPTED,
    TAG_LETTERS,
)
from similarity.pages.content.addresses import (
    ResolvedOutline,
    base_url,
    own_address,
    resolved_outline,
    session_tokens,
    split_address,
    value_of,
    without_tokens,
)
from similarity.pages.content.blocks import Block, shown_by
from similarity.pages.content.layouts import Layout, Sample, layout_of
from similarity.pages.content.template import Template
from similarity.pages.content.volatile import Twins, Volatile, learn_volatile, place_of
from similarity.pages.visits import Loader, Visit

T = TypeVar("T")

MAX_SAMPLED_PAGES, MAX_SAMPLED_TWINS, MAX_SAMPLED_CHARACTERS = 400, 200, 20_000_000
MAX_CACHED_CHARACTERS = 12_000_000  # A block with links holds its text twice.
# A page with scripts, and fewer bytes of its own than this, may be drawn by them.
MIN_OWN_BYTES = {"": 1, SCRIPTED: 60, SCRIPTED + MOUNTED: 1000}

_is_around = per_text(AROUND_THE_CONTENT.search)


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
        return [block.shown for block in self.main]

    @cached_property
    def shown(self) -> str:
        return shown_by(self.blocks)

    @cached_property
    def size(self) -> int:
        return sum(block.weight for block in self.main)


class ContentReader:
    """It learns the template from the pages, which all have an outline and are of one site."""

    def __init__(self, pages: Sequence[Visit], load: Loader) -> None:
        self._pages, self._load = pages, load
        self._cache, self._cached_characters = dict[tuple[int, int], MainContent](), 0
        # What was resolved to learn from is kept until it is read.
        self._sampled, self._is_learning = dict[tuple[int, str], ResolvedOutline](), True
        self.template = Template(
            self._sample(), lambda link: split_address(link) in self._by_address
        )
        self.volatile = Volatile()
        self._may_mask: Callable[[str], bool] = self.volatile.may_mask
        self.volatile = learn_volatile(self._twins(pages), self.template.texts.is_repeated)
        self._may_mask, self._is_learning = per_text(self.volatile.may_mask), False
        if self.volatile:
            self._cache, self._cached_characters = {}, 0

    def read(self, page: Visit) -> MainContent:
        key = id(page), page.outline  # The content holds the visit, so its id stays its own.
        if found := self._cache.get(key):
            return found
        flags, blocks, characters = self._outline(page)
        values = map(value_of, own_address(page)[1])
        *counted, template, dates = self.template.split(page.title, blocks, values)
        session = session_tokens(template)
        if session or self.volatile:
            masked: dict[int, Block] = {}
            counted = [self._masked(own, session, masked) for own in counted]
            dates = self.without_volatile(dates)
            blocks = [*map(masked.get, map(id, blocks), blocks)] if masked else blocks
        before, main, after = counted
        heading = self._heading(main)
        found = MainContent(
            page, layout_of(blocks), flags, before, main, after, template, dates, blocks, heading
        )
        self._cached_characters += characters
        if self._cached_characters > MAX_CACHED_CHARACTERS:
            self._cache, self._cached_characters = {}, 0
        self._cache[key] = found
        return found

    def as_written(self, content: MainContent, blocks: list[Block]) -> list[Block]:
        """Return some of its blocks, in order, with nothing in them respelled or masked."""
        (outline,) = self._load([content.visit.outline])
        lines = outline.split("\n")
        numbers = {id(block): number for number, block in enumerate(content.outline, 1)}
        return [
            block.with_text(lines[numbers[id(block)]][len(block.path) + 1 :]) for block in blocks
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
        layout = self.layout(content)
        repeats, fixed = layout.repeats, layout.fixed_shapes
        return [
            block
            for block in content.main
            if NAVIGATION not in block.path and not (block.shape in fixed and repeats(block))
        ]

    def is_blank(self, content: MainContent) -> bool:
        """Say whether it has too little of its own to be told from a page that scripts draw."""
        size, constants = 0, self.layout(content).constants
        for block in content.blocks:
            is_for_no_scripts = content.flags and TAG_LETTERS["noscript"] in block.path
            if block.text not in constants and not is_for_no_scripts:
                size += block.weight + (IMAGE in block.text)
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
        is_common = self.template.texts.is_repeated_exactly
        own = [b for b in main if b.heading_level and not (b.is_link or is_common(b.text))]
        return min(own, key=attrgetter("heading_level")).shown if own else ""

    def _outline(self, page: Visit) -> ResolvedOutline:
        key = page.outline, page.url
        if not (found := self._sampled.pop(key, None)):
            (outline,) = self._load([page.outline])
            found = resolved_outline(page, outline)
        if self._is_learning:
            self._sampled[key] = found
        return found

    def without_volatile(self, blocks: list[Block]) -> list[Block]:
        return self._masked(blocks, set(), {}) if self.volatile else blocks

    def _masked(self, blocks: list[Block], tokens: set[str], made: dict[int, Block]) -> list[Block]:
        """`made` gets each new block, under the id of the one that it replaces."""
        kept: list[Block] = []
        for following, block in enumerate(blocks, 1):
            text = without_tokens(block.text, tokens) if tokens else block.text
            if self._may_mask(block.path):
                text = self.volatile.masked(place_of(block.path), text)
            if text:
                if text is not block.text:  # Equal lines share one block.
                    block = made.setdefault(id(block), block.with_text(text))
                kept.append(block)
            elif kept and kept[-1].heading_level > 1 and _ends_section(blocks, following):
                kept.pop()  # A page with nothing to put under that heading lacks it.
        return kept

    def _sample(self) -> list[Sample]:
        sample, size = dict[tuple[str, str, str], Sample](), 0
        for page in self.sample_pages():
            if blocks := self._outline(page).blocks:
                sample.setdefault(_rough_identity(page, blocks), Sample(page.title, blocks))
            if (size := size + sum([len(block.text) for block in blocks])) > MAX_SAMPLED_CHARACTERS:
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


def _ends_section(blocks: list[Block], position: int) -> bool:
    if position == len(blocks):
        return True
    return blocks[position].heading_level > 0 and not blocks[position].is_link


def _rough_identity(page: Visit, blocks: list[Block]) -> tuple[str, str, str]:
    """It is equal for most copies of a page, and is known before the template is."""
    inner = [block.shown for block in blocks if not _is_around(block.path)]
    return page.title, layout_of(blocks), max(inner, key=len, default=blocks[0].shown)


def spread(items: Sequence[T], most: int) -> list[T]:
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]
