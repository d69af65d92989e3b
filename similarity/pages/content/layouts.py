"""Learns from a site's pages where their main region is, and what they repeat around it.

The main region is the innermost element that holds the heading and most of the own text of nearly
every page of a layout.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from typing import TypeVar

from filters import outlines
from filters.caches import per_text
from filters.outlines import FIELD, IMAGE, LINK, STEP, without_ranks
from similarity.pages.content.blocks import (
    ADDRESS,
    Block,
    common_path,
    has_digit,
    wording,
)


@dataclass(frozen=True)
class Thresholds:
    min_pages: int = 3  # Fewer cannot show what a site repeats.
    repeated_share: float = 0.5  # Lower, and a description that products share is not their own.
    region_weight_share: float = 0.6  # Higher, and a long teaser pulls the region outwards.
    region_page_share: float = 0.9  # Lower, and the region leaves out a rarer type of page.
    site_wide_share: float = 0.8  # Lower, and a box of one type of page passes for the template.
    distinct_share: float = 0.8  # A size or a year repeats among pages. A counter seldom does.
    min_pages_for_distinct: int = 5
    link_weight: float = 0.25  # A menu must not outweigh a short text, and a list still weighs.
    min_sentence_bytes: int = 80
    max_line_bytes: int = 300  # A template's longer texts have no number that changes.


THRESHOLDS = Thresholds()

T = TypeVar("T")

CONTENT_ELEMENT = re.compile(f"[{outlines.MAIN}{outlines.ARTICLE}]")
TIMING = re.compile(
    r"[0-9](?<![0-9.,].)[0-9]*+(?:[.,][0-9]++ ?(?:m?s\b|se[ck]|毫?秒)| ?(?:ms\b|毫秒))"
)
TIME_OF_DAY = re.compile("[0-9]:[0-9]{2}")
WORD = re.compile(r"[^\W\d_]{2,}")


class Sample:
    """Pages share most of their blocks, so what is learned of a block is kept by its `id`."""

    def __init__(self, title: str, blocks: list[Block]) -> None:
        self.title, self.blocks, self.ids = title, blocks, [*map(id, blocks)]

    def values(self, by_id: Mapping[int, T]) -> Iterator[T]:
        """Yield those of the page's blocks, in order. Some of its blocks may have none."""
        return map(by_id.__getitem__, filter(by_id.__contains__, self.ids))


@dataclass
class Layout:
    """What the pages that start alike have in common, outside their main region."""

    region: str | None = None
    branches: set[str] = field(default_factory=set)  # Elements beside the way to the region.
    teasers: set[str] = field(default_factory=set)  # Those that link to the site's like pages.
    shapes: set[str] = field(default_factory=set)  # The paths of blocks, without ranks.
    counters: set[tuple[str, str]] = field(default_factory=set)  # A shape, and a wording.
    dated_lines: set[str] = field(default_factory=set)  # Shapes, as of "Last changed ... by ...".
    constants: set[str] = field(default_factory=set)  # Texts, in the region too.
    fixtures: set[tuple[str, str]] = field(default_factory=set)  # As `counters`, in the region too.
    timings: set[str] = field(default_factory=set)  # Wordings, in the region too.
    is_varied: bool = False  # It serves more than one of articles, lists and forms.

    def repeats(self, block: Block) -> bool:
        """Say whether nearly every page has it there, if with other numbers and links."""
        return block.shape in self.fixed_shapes and shape_and_wording(block) in self.fixtures

    def is_timing(self, text: str) -> bool:
        may_be_one = text.startswith(self._starts_of_timings) and has_digit(text)
        return bool(may_be_one) and TIMING.sub("#", text) in self.timings

    @cached_property
    def fixed_shapes(self) -> set[str]:
        return {shape for shape, _ in self.fixtures}

    @cached_property
    def _starts_of_timings(self) -> tuple[str, ...]:
        return tuple({timing.partition("#")[0] for timing in self.timings})


def layout_of(blocks: Sequence[Block]) -> str:
    return blocks[0].path[:STEP] if blocks else ""


class RepeatedTexts:
    def __init__(self, sample: Sequence[Sample]) -> None:
        blocks = _distinct_blocks(sample)
        wordings = {id(block): _short_wording(block) for block in blocks}
        counts = _pages_with(page.values(wordings) for page in sample)
        least = max(THRESHOLDS.min_pages, THRESHOLDS.repeated_share * len(sample))
        self._repeated = {text for text, count in counts.items() if count >= least}
        counts = _pages_with([block.text for block in page.blocks] for page in sample)
        least = max(THRESHOLDS.min_pages, THRESHOLDS.site_wide_share * len(sample))
        self._repeated_exactly = {text for text, count in counts.items() if count >= least}

    def is_repeated(self, block: Block) -> bool:
        """Say whether half of the site's pages have its text, if with other numbers."""
        return _short_wording(block) in self._repeated

    def is_repeated_exactly(self, text: str) -> bool:
        """Say whether nearly all of the site's pages have it."""
        return text in self._repeated_exactly

    def heading_path(self, title: str, blocks: list[Block]) -> str | None:
        """Return the path of the page's own `h1`, which is not that of the site's name."""
        headings = [b for b in blocks if b.heading_level == 1 and not b.is_link]
        headings = [block for block in headings if not self.is_repeated_exactly(block.text)]
        if len(headings) == 1:
            return headings[0].path
        named = [block for block in headings if block.shown in title]
        inner = [block for block in named or headings if not _is_around(block.path)]
        return next((block.path for block in inner or named or headings), None)


def learn_layout(
    pages: list[Sample], repeated: RepeatedTexts, is_fetched: Callable[[str], bool]
) -> Layout:
    if len(pages) < THRESHOLDS.min_pages:
        return Layout()
    blocks = _distinct_blocks(pages)
    region = _region(pages, blocks, repeated)
    layout = Layout(region)
    layout.constants = _on_most([[block.text for block in page.blocks] for page in pages])
    own = {id(b): b for b in blocks if b.path.startswith(region) and b.text not in layout.constants}
    by_sort = defaultdict[str, list[Sample]](list)
    for page in pages:
        by_sort[sort_of(page.values(own))].append(page)
    sorts = list(by_sort.values())
    layout.is_varied = len(sorts) > 1

    def site_wide(values_of: Callable[[Sample], Iterable[T]]) -> set[T]:
        return set.intersection(*(_on_most([*map(values_of, alike)]) for alike in sorts))

    def of_blocks(some: Iterable[Block], value_of: Callable[[Block], T]) -> set[T]:
        by_id = {id(block): value_of(block) for block in some}
        return site_wide(lambda page: page.values(by_id))

    outside = [b for b in blocks if not b.path.startswith(region) or _is_around(b.path)]
    layout.branches = of_blocks(outside, lambda block: branch_of(block.path, region))
    layout.teasers = _teasers(pages, outside, region, is_fetched)
    layout.shapes = of_blocks(outside, lambda block: block.shape)
    layout.fixtures = of_blocks(blocks, shape_and_wording)
    layout.timings = of_blocks(filter(_has_a_timing, blocks), lambda b: TIMING.sub("#", b.text))
    texts = defaultdict[tuple[str, str], set[str]](set)
    for block in () if layout.is_varied else outside:
        texts[shape_and_wording(block)].add(block.text)
    least = max(THRESHOLDS.min_pages_for_distinct, THRESHOLDS.distinct_share * len(pages))
    layout.counters = {
        key for key in layout.fixtures if layout.is_varied or len(texts[key]) >= least
    }
    if layout.is_varied:
        dated = {id(b): _shape_with_words(b) for b in outside if TIME_OF_DAY.search(b.shown)}
        found = site_wide(lambda page: chain.from_iterable(page.values(dated)))
        layout.dated_lines = {shape for shape, _ in found}
    return layout


def _region(pages: list[Sample], blocks: list[Block], texts: RepeatedTexts) -> str:
    """Return the innermost element that has the pages' headings and most of their own text."""
    shares, having, headed = defaultdict[str, float](float), Counter[str](), Counter[str]()
    # A lone block is no region, so its weight is its parent's.
    parents = {id(block): (block.path[:-STEP], _own_weight(block, texts)) for block in blocks}
    for page in pages:
        weights = defaultdict[str, int](int)
        for path, own in page.values(parents):
            weights[path] += own
        total = sum(weights.values())
        for path, own in weights.items():
            if own:
                part = own / total
                for element in _enclosing(path):
                    shares[element] += part
        having.update(set[str]().union(*map(_enclosing, weights)))
        if heading := texts.heading_path(page.title, page.blocks):
            headed.update(_enclosing(heading[:-STEP]))
    regions = (
        element
        for element, share in shares.items()
        if share >= THRESHOLDS.region_weight_share * shares[""]
        and having[element] >= THRESHOLDS.region_page_share * len(pages)
        and (headed[element] >= THRESHOLDS.region_page_share * headed[""] or _is_main(element))
    )
    return max(regions, key=len, default="")


def _teasers(
    pages: list[Sample], outside: list[Block], region: str, is_fetched: Callable[[str], bool]
) -> set[str]:
    """A crawl of lists alone has entries on every page too, but not the pages they lead to."""
    times = Counter(chain.from_iterable(page.ids for page in pages))
    fetched = Counter[str]()
    for block in outside:
        for address in block.links:
            sign = 1 if is_fetched(address) else -1
            fetched[branch_of(block.path, region)] += sign * times[id(block)]
    return set(+fetched)


def _short_wording(block: Block) -> str:
    return block.wording if block.weight <= THRESHOLDS.max_line_bytes else block.text


def _has_a_timing(block: Block) -> bool:
    return block.weight <= THRESHOLDS.max_line_bytes and bool(TIMING.search(block.text))


def _own_weight(block: Block, texts: RepeatedTexts) -> int:
    if _is_around(block.path) or texts.is_repeated(block):
        return 0
    outside = block.weight_outside_links
    return outside + int(THRESHOLDS.link_weight * (block.weight - outside))


@per_text
def _enclosing(path: str) -> list[str]:
    return [path[:end] for end in range(0, len(path) + 1, STEP)]


def _is_main(element: str) -> bool:
    return outlines.MAIN in element[-STEP:]


def _distinct_blocks(pages: Sequence[Sample]) -> list[Block]:
    by_id: dict[int, Block] = {}
    for page in pages:
        by_id.update(zip(page.ids, page.blocks, strict=True))
    return [*by_id.values()]


def _pages_with(pages: Iterable[Iterable[T]]) -> Counter[T]:
    """Each page is given as its values."""
    return Counter(chain.from_iterable(map(set, pages)))


def _on_most(pages: Sequence[Iterable[T]]) -> set[T]:
    least = THRESHOLDS.site_wide_share * len(pages)
    return {value for value, count in _pages_with(pages).items() if count >= least}


def sort_of(main: Iterable[Block]) -> str:
    """A rough kind of page, since the real one needs the main content."""
    sentences = links = fields = 0
    for block in main:
        if block.is_link:
            links += block.weight
        if FIELD in block.text:
            fields += THRESHOLDS.min_sentence_bytes
        elif block.weight_outside_links >= THRESHOLDS.min_sentence_bytes:
            sentences += block.weight_outside_links
    if max(links, fields) > sentences:
        return "links" if links >= fields else "fields"
    return "text"


@per_text
def _is_around(path: str) -> bool:
    """Say whether the markup puts it in a menu, a header, a footer or a sidebar of the site."""
    found = outlines.AROUND_THE_CONTENT.search(path)
    return bool(found and not CONTENT_ELEMENT.search(path, 0, found.start()))


@lru_cache(maxsize=20_000)
def branch_of(path: str, region: str) -> str:
    """Return the outermost element that holds the block and not the region."""
    return without_ranks(path[: len(common_path(path, region)) + STEP])


def shape_and_wording(block: Block) -> tuple[str, str]:
    """The wording is without the block's addresses."""
    if LINK not in block.text and IMAGE not in block.text:
        return block.shape, _short_wording(block)
    text = _without_addresses(block.text)
    return block.shape, wording(text) if block.weight <= THRESHOLDS.max_line_bytes else text


@per_text
def _without_addresses(text: str) -> str:
    return ADDRESS.sub(LINK, text)


def _shape_with_words(block: Block) -> list[tuple[str, str]]:
    return [(block.shape, word) for word in WORD.findall(block.shown)]
