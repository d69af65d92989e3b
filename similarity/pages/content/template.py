"""Tells a page's main content from its site's template.

All that is in the main region counts, but for a breadcrumb trail. What is outside it counts too,
unless the markup or the site's other pages show that it is the template.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from filters import outlines
from filters.caches import per_text
from filters.outlines import IMAGE
from similarity.pages.content.blocks import Block, has_digit, shows_a_choice
from similarity.pages.content.layouts import (
    CONTENT_ELEMENT,
    TIME_OF_DAY,
    WORD,
    Layout,
    RepeatedTexts,
    Sample,
    branch_of,
    layout_of,
    learn_layout,
    shape_and_wording,
)

_LANDMARK = re.compile(f"[{outlines.NAVIGATION}{outlines.HEADER_OR_FOOTER}]")


class Parts(NamedTuple):
    """The blocks of a page that count, in order, and those that do not."""

    before: list[Block]
    main: list[Block]
    after: list[Block]
    template: list[Block]
    dates: list[Block]  # Lines beside the main region that may tell one version from another.


class Template:
    def __init__(self, sample: Sequence[Sample], is_fetched: Callable[[str], bool]) -> None:
        """The sample has each page once, or a page's copies would make its text seem common."""
        self.texts = RepeatedTexts(sample)
        by_layout = defaultdict[str, list[Sample]](list)
        for page in sample:
            by_layout[layout_of(page.blocks)].append(page)
        self.layouts = {
            name: learn_layout(pages, self.texts, is_fetched) for name, pages in by_layout.items()
        }
        self.usual_layout = max(by_layout, key=lambda name: len(by_layout[name]), default="")
        self._landmarks = lru_cache(maxsize=20)(partial(_landmark_test, self.layouts))

    def split(self, title: str, blocks: list[Block], own_values: Iterable[str]) -> Parts:
        """`own_values` are those of the parameters in the page's URL."""
        layout = self.layouts.get(layout_of(blocks)) or Layout()
        heading, values = self.texts.heading_path(title, blocks), {*own_values}
        marked = next((b.path for b in blocks if outlines.MAIN in b.path), "")
        # One page alone does not show how far the content reaches, unless its markup says so.
        region = (
            outlines.outermost(outlines.MAIN, marked) if layout.region is None else layout.region
        )
        parts = Parts([], [], [], [], [])
        is_around = self._landmarks(layout_of(blocks), heading)
        for block in blocks:
            path = block.path
            if is_around(path):
                parts.template.append(block)
            elif path.startswith(region):
                is_timing = layout.timings and layout.is_timing(block.text)
                (parts.template if is_timing else parts.main).append(block)
            elif block.text in layout.constants or _is_template(
                block, layout, bool(marked) and outlines.MAIN not in path, values
            ):
                parts.template.append(block)
            elif _is_dated_line(block, layout):
                parts.dates.append(block)
            else:
                (parts.after if parts.main else parts.before).append(block)
        return parts if parts.main else parts._replace(before=[], main=parts.before)


def _landmark_test(
    layouts: dict[str, Layout], name: str, heading: str | None
) -> Callable[[str], bool]:
    """Most pages have their heading in one place, and so share the answers."""
    layout = layouts.get(name) or Layout()
    return per_text(
        lambda path: outlines.BREADCRUMBS in path or _is_landmark(path, heading, layout)
    )


def _is_landmark(path: str, heading: str | None, layout: Layout) -> bool:
    """Say whether it is in a menu, header or footer that does not hold the page's heading."""
    if not (found := _LANDMARK.search(path)) or CONTENT_ELEMENT.search(path):
        return False
    if heading and heading.startswith(outlines.outermost(found[0], path)):
        return outlines.NAVIGATION in path
    return layout.region is None or branch_of(path, layout.region) in layout.branches


def _is_template(block: Block, layout: Layout, outside_main: bool, own_values: set[str]) -> bool:
    """The block is outside the region. `outside_main` says that it is outside a `main` too."""
    path, text = block.path, block.text
    if shows_a_choice(text):
        return False
    if layout.region is None:
        return block.is_link and outside_main
    if branch_of(path, layout.region) not in layout.branches:
        return False
    if block.is_link:
        is_teaser = branch_of(path, layout.region) in layout.teasers and IMAGE not in text
        return outside_main or layout.is_varied or is_teaser
    if block.shape not in layout.shapes or _names_a_variant(block, own_values):
        return False
    return (
        (outside_main and (layout.is_varied or outlines.ASIDE not in path))
        or (layout.is_varied and (outlines.ASIDE in path or text in own_values))
        or (
            bool(has_digit(text))
            and IMAGE not in text
            and shape_and_wording(block) in layout.counters
        )
    )


def _names_a_variant(block: Block, own_values: set[str]) -> bool:
    """Say whether it has a word from the page's query among others, as "Colour: red" does."""
    if not own_values or block.text in own_values:
        return False
    words = set(WORD.findall(block.shown.lower()))
    return len(words) > 1 and any(value.lower() in words for value in own_values)


def _is_dated_line(block: Block, layout: Layout) -> bool:
    is_dated = block.shape in layout.dated_lines and TIME_OF_DAY.search(block.text)
    return bool(is_dated) and not shows_a_choice(block.text)
