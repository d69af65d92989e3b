"""Learns from a site's pages where their main region is, and what they repeat around it.

The main region is the innermost element that holds the heading and most of the own text of nearly
every page of a layout.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

from filters import outlines
from filters.caches import per_text
from filters.outlines import LINK, STEP, Block, visible_text, without_ranks
from similarity.pages.blocks import (
    ADDRESS,
    common_path,
    has_field,
    heading_level,
    is_link,
    link_targets,
    weight,
    weight_outside_links,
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
TIMING = re.compile(r"(?<![0-9.,])[0-9]++(?:[.,][0-9]++ ?(?:m?s\b|se[ck]|毫?秒)| ?(?:ms\b|毫秒))")
TIME_OF_DAY = re.compile("[0-9]:[0-9]{2}")
WORD = re.compile(r"[^\W\d_]{2,}")


class Sample(NamedTuple):
    title: str
    blocks: list[Block]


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
        return (
            without_ranks(block.path) in self._fixed_shapes
            and shape_and_wording(block) in self.fixtures
        )

    @cached_property
    def _fixed_shapes(self) -> set[str]:
        return {shape for shape, _ in self.fixtures}


def layout_of(blocks: Sequence[Block]) -> str:
    return blocks[0].path[:STEP] if blocks else ""


class RepeatedTexts:
    def __init__(self, sample: Sequence[Sample]) -> None:
        counts = Counter(
            text for page in sample for text in {_short_wording(b.text) for b in page.blocks}
        )
        least = max(THRESHOLDS.min_pages, THRESHOLDS.repeated_share * len(sample))
        self._repeated = {text for text, count in counts.items() if count >= least}
        counts = Counter(text for page in sample for text in {b.text for b in page.blocks})
        least = max(THRESHOLDS.min_pages, THRESHOLDS.site_wide_share * len(sample))
        self._repeated_exactly = {text for text, count in counts.items() if count >= least}

    def is_repeated(self, text: str) -> bool:
        """Say whether half of the site's pages have it, if with other numbers."""
        return _short_wording(text) in self._repeated

    def is_repeated_exactly(self, text: str) -> bool:
        """Say whether nearly all of the site's pages have it."""
        return text in self._repeated_exactly

    def heading_path(self, title: str, blocks: list[Block]) -> str | None:
        """Return the path of the page's own `h1`, which is not that of the site's name."""
        headings = [b for b in blocks if heading_level(b) == 1 and not is_link(b.text)]
        headings = [block for block in headings if not self.is_repeated_exactly(block.text)]
        named = [block for block in headings if visible_text(block.text) in title]
        inner = [block for block in named or headings if not _is_around(block.path)]
        return next((block.path for block in inner or named or headings), None)


def learn_layout(
    pages: list[Sample], repeated: RepeatedTexts, is_fetched: Callable[[str], bool]
) -> Layout:
    if len(pages) < THRESHOLDS.min_pages:
        return Layout()
    region = _region(pages, repeated)
    layout = Layout(region)
    layout.constants = _on_most(pages, lambda page: (block.text for block in page))
    by_sort = defaultdict[str, list[Sample]](list)
    for page in pages:
        own = (t for p, t in page.blocks if p.startswith(region) and t not in layout.constants)
        by_sort[sort_of(own)].append(page)
    sorts = list(by_sort.values())
    layout.is_varied = len(sorts) > 1

    def site_wide(values_of: Callable[[list[Block]], Iterable[T]]) -> set[T]:
        return set.intersection(*(_on_most(own, values_of) for own in sorts))

    def outside(blocks: list[Block]) -> Iterator[Block]:
        return (b for b in blocks if not b.path.startswith(region) or _is_around(b.path))

    layout.branches = site_wide(lambda page: (branch_of(b.path, region) for b in outside(page)))
    layout.teasers = _teasers(
        (b for page in pages for b in outside(page.blocks)), region, is_fetched
    )
    layout.shapes = site_wide(lambda page: (without_ranks(b.path) for b in outside(page)))
    layout.fixtures = site_wide(lambda page: map(shape_and_wording, page))
    layout.timings = site_wide(
        lambda page: (TIMING.sub("#", b.text) for b in page if _has_a_timing(b.text))
    )
    texts = defaultdict[tuple[str, str], set[str]](set)
    for block in (block for page in pages for block in outside(page.blocks)):
        texts[shape_and_wording(block)].add(block.text)
    least = max(THRESHOLDS.min_pages_for_distinct, THRESHOLDS.distinct_share * len(pages))
    layout.counters = {
        key for key in layout.fixtures if layout.is_varied or len(texts[key]) >= least
    }
    if layout.is_varied:
        layout.dated_lines = {shape for shape, _ in site_wide(lambda p: _dated(outside(p)))}
    return layout


def _region(pages: list[Sample], texts: RepeatedTexts) -> str:
    """Return the innermost element that has the pages' headings and most of their own text."""
    shares, having, headed = defaultdict[str, float](float), Counter[str](), Counter[str]()
    for page in pages:
        weights = Counter[str]()
        for path, text in page.blocks:
            own = 0 if _is_around(path) or texts.is_repeated(text) else _own_weight(text)
            weights[path[:-STEP]] += own  # A lone block is no region.
        total = weights.total()
        for path, own in weights.items():
            for element in _enclosing(path) if own else ():
                shares[element] += own / total
        having.update({element for path in weights for element in _enclosing(path)})
        if heading := texts.heading_path(*page):
            headed.update(_enclosing(heading[:-STEP]))
    regions = (
        element
        for element, share in shares.items()
        if share >= THRESHOLDS.region_weight_share * shares[""]
        and having[element] >= THRESHOLDS.region_page_share * len(pages)
        and (headed[element] >= THRESHOLDS.region_page_share * headed[""] or _is_main(element))
    )
    return max(regions, key=len, default="")


def _teasers(outside: Iterable[Block], region: str, is_fetched: Callable[[str], bool]) -> set[str]:
    """A crawl of lists alone has entries on every page too, but not the pages they lead to."""
    fetched = Counter[str]()
    for block in outside:
        for address in link_targets([block]):
            fetched[branch_of(block.path, region)] += 1 if is_fetched(address) else -1
    return set(+fetched)


@per_text
def _short_wording(text: str) -> str:
    return wording(text) if weight(text) <= THRESHOLDS.max_line_bytes else text


@per_text
def _has_a_timing(text: str) -> bool:
    return weight(text) <= THRESHOLDS.max_line_bytes and bool(TIMING.search(text))


@per_text
def _own_weight(text: str) -> int:
    outside = weight_outside_links(text)
    return outside + int(THRESHOLDS.link_weight * (weight(text) - outside))


@per_text
def _enclosing(path: str) -> list[str]:
    return [path[:end] for end in range(0, len(path) + 1, STEP)]


def _is_main(element: str) -> bool:
    return outlines.MAIN in element[-STEP:]


def _on_most(pages: list[Sample], values_of: Callable[[list[Block]], Iterable[T]]) -> set[T]:
    counts = Counter(value for page in pages for value in set(values_of(page.blocks)))
    return {v for v, count in counts.items() if count >= THRESHOLDS.site_wide_share * len(pages)}


def sort_of(main: Iterable[str]) -> str:
    """A rough kind of page, since the real one needs the main content."""
    sentences = links = fields = 0
    for text in main:
        own = weight_outside_links(text)
        sentences += own * (own >= THRESHOLDS.min_sentence_bytes and not has_field(text))
        links += weight(text) * is_link(text)
        fields += THRESHOLDS.min_sentence_bytes * has_field(text)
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
    return without_ranks(block.path), _wording_without_addresses(block.text)


@per_text
def _wording_without_addresses(text: str) -> str:
    return _short_wording(ADDRESS.sub(LINK, text))


def _dated(blocks: Iterable[Block]) -> Iterator[tuple[str, str]]:
    """Yield the shape of each block that has a time of day, with each of its words."""
    for path, text in blocks:
        if TIME_OF_DAY.search(shown := visible_text(text)):
            yield from ((without_ranks(path), word) for word in WORD.findall(shown))
