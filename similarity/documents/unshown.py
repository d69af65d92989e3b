"""Sorts out what a page shows only on demand.

A tab or a folded answer is the page's own text. A dialog that its other pages have too is not, nor
is a second copy of the text, such as the source that an editor would open.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from filters.outlines import ON_DEMAND, outermost
from similarity.pages.content.blocks import Block, shown_by, word_pairs
from similarity.pages.content.main_content import MainContent
from similarity.pages.content.titles import title_parts

MAX_QUESTION_BYTES = 100  # Of a dialog's line that names the page, as "Delete Mug?" does.
# Of its pairs of words. A source has the addresses of its links too, and a variant has other words.
MIN_COPIED_SHARE, MIN_COPIED_PAIRS = 0.9, 10

Test = Callable[[Block], bool]


def elements_on_demand(content: MainContent) -> dict[str, list[Block]]:
    """Return the blocks of each element that is not shown at first, by the element's path."""
    elements = defaultdict[str, list[Block]](list)
    for block in content.blocks:
        if ON_DEMAND in block.path:
            elements[outermost(ON_DEMAND, block.path)].append(block)
    return elements


def needless_blocks(content: MainContent, is_common: Test, must_stay: Test) -> Iterator[Block]:
    """Yield the blocks of each element that is not shown at first, and adds nothing to the page."""
    shown = None
    for element in elements_on_demand(content).values():
        if any(map(must_stay, element)):
            continue
        own = [block for block in element if not is_common(block)]
        if 2 * len(own) < len(element) and all(_only_names(content, block) for block in own):
            yield from element
        elif len(pairs := word_pairs(shown_by(element))) >= MIN_COPIED_PAIRS:
            shown = shown or word_pairs(
                shown_by(b for b in content.blocks if ON_DEMAND not in b.path)
            )
            if len(pairs & shown) >= MIN_COPIED_SHARE * len(pairs):
                yield from element


def _only_names(content: MainContent, block: Block) -> bool:
    names = filter(None, [content.heading, *title_parts(content.visit.title)[:1]])
    return block.weight <= MAX_QUESTION_BYTES and any(name in block.shown for name in names)
