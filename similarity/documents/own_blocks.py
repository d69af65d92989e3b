"""Picks a document's blocks out of its main content.

The main content errs towards keeping, since it must tell pages apart. A document also does without
the forms, buttons and teasers in it, which the site's other documents show to be the template's.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from filters import outlines
from filters.outlines import IMAGE, LINK, LINK_END, STEP, TAG_LETTERS
from similarity.documents.unshown import elements_on_demand, needless_blocks
from similarity.pages.content.blocks import Block, has_price, wording
from similarity.pages.content.clocks import without_ages
from similarity.pages.content.layouts import TIME_OF_DAY
from similarity.pages.content.main_content import ContentReader, MainContent, spread
from similarity.pages.copies.teasers import Teasers
from similarity.pages.forms import url_pattern
from similarity.pages.visits import Visit


@dataclass(frozen=True)
class Thresholds:
    max_sampled: int = 100
    min_documents: int = 4  # Fewer cannot show what a site repeats.
    min_documents_for_a_paragraph: int = 8  # Among fewer, variants may share their description.
    min_documents_of_a_pattern: int = 10  # Among fewer, one author may have written all.
    max_label_bytes: int = 80
    max_line_characters: int = 200  # A longer line with a link is a paragraph, and no byline.
    min_remark_bytes: int = 20  # A shorter line that ends some pages may be a fact on others.
    # Of the documents with like URLs. The template is on all, so few lines are near this limit.
    repeated_share: float = 0.95
    common_share: float = 0.8  # With this much, another crawl may well have found it repeated.
    max_form_share: float = 0.5  # A form with more of the text is a framework's, around the page.


LIMITS = Thresholds()

_Key = tuple[str, str]

_IN_CODE_OR_CELL = re.compile(f"[{TAG_LETTERS['pre']}{TAG_LETTERS['td']}]").search
_LINKS_TO_A_FILE = re.compile(
    rf"(?i){LINK}[^ ?]*\.(?:pdf|docx?|xlsx?|pptx?|csv|epub|zip|gz|mp[34])[ ?]"
).search
_NO_TEXT_OF_THE_PAGE = re.compile(
    f"[{outlines.NAVIGATION}{TAG_LETTERS['noscript']}{TAG_LETTERS['textarea']}]"
)
_ONLY_JUMPS = re.compile(rf"(?:[\W\d]*{LINK} [^{LINK_END}]*{LINK_END})+\W*").fullmatch
# A heading's permalink, a link back from a footnote, and a wiki's "[edit]".
_CONTROL = re.compile(
    rf" ?{LINK}(?: [^\w{LINK_END}{IMAGE}]{{0,4}}|[^ ]+ +[¶§#🔗] ?){LINK_END}"
    rf"|(?<=.) ?\[ ?(?:{LINK}[^ ]+ [^\d{LINK_END}]{{1,20}}{LINK_END}[ |]*)+\]\Z"
)


class DocumentReader:
    """It learns from one origin's content pages, each of which it is given once."""

    def __init__(self, reader: ContentReader, pages: Sequence[Visit]) -> None:
        self._reader = reader
        sample = [*map(reader.read, spread(pages, LIMITS.max_sampled))]
        self._teasers = Teasers(reader)
        by_pattern: dict[str, list[set[_Key]]] = defaultdict(list)
        for content in sample:
            keys = {key for block in content.blocks for key in _keys(block)}
            for pattern in ("", url_pattern(content.visit.url_without_ignored_params)):
                by_pattern[pattern].append(keys)
        by_pattern = {
            pattern: own
            for pattern, own in by_pattern.items()
            if not pattern or len(own) >= LIMITS.min_documents_of_a_pattern
        }
        self._repeated = {pattern: _repeated(own) for pattern, own in by_pattern.items()}
        self._common = {
            k for own in by_pattern.values() for k in _repeated(own, LIMITS.common_share)
        }
        self._fixtures, self._unshown = _fixtures(sample), _repeated_on_demand(sample)
        self._labels = {text for keys in self._repeated.values() for _, text in keys}
        self._common_labels = {text for _, text in self._common}
        # What ends one type of page can stand within another, as a review's footer on a product.
        self._remarks = {text for content in sample for text in self._closing_remarks(content)}

    def blocks(self, page: Visit) -> list[Block]:
        """Return them as the page has them, with its own addresses and numbers."""
        content = self._reader.read(page)
        repeated = self._repeated_on(page)
        own = _without_repeated([*self._without_controls(content, repeated)], repeated)
        own = [b for b in own if not (b.shown in self._remarks and _may_be_a_fixture(b))]
        if not any(block.shown for block in own if not block.heading_level):
            own = [b for b in content.main if not _NO_TEXT_OF_THE_PAGE.search(b.path)]
        written = self._reader.as_written(content, _with_whole_rows(own, content))
        return [b.with_text(_CONTROL.sub("", b.text)) if LINK in b.text else b for b in written]

    def common_blocks(self, page: Visit) -> list[Block]:
        """Return those that one crawl may keep and another drop, although the page is the same."""
        content = self._reader.read(page)
        common = [
            block
            for block in content.blocks
            if not _is_own(block)
            and (
                _keys(block)[0] in self._common
                or self._is_fixture(block, self._common_labels)
                or block.shown in self._remarks
            )
        ]
        return self._reader.as_written(content, common)

    def _repeated_on(self, page: Visit) -> set[_Key]:
        pattern = url_pattern(page.url_without_ignored_params)
        return self._repeated[""] | self._repeated.get(pattern, set())

    def _closing_remarks(self, content: MainContent) -> Iterator[str]:
        repeated = self._repeated_on(content.visit)
        for block in reversed(content.main):
            if _keys(block)[0] not in repeated:
                return
            if LINK not in block.text and block.weight >= LIMITS.min_remark_bytes:
                yield block.shown

    def _without_controls(self, content: MainContent, repeated: set[_Key]) -> Iterator[Block]:
        """Leave out menus, forms, teasers, tables of contents and the links beside the region."""
        dropped, forms = self._teasers.blocks_of(content), _small_forms(content.blocks)
        dropped.update(needless_blocks(content, lambda b: _keys(b)[0] in self._unshown, _is_own))
        for block in (*content.before, *content.after):
            is_dated = TIME_OF_DAY.search(block.text) and (block.shape, "") in repeated
            if is_dated or (block.is_link and not block.heading_level):
                dropped.add(block)
        for block in content.blocks:
            path, text = block.path, block.text
            if (dropped and block in dropped) or _NO_TEXT_OF_THE_PAGE.search(path):
                continue
            in_a_form = outlines.FORM in path and outlines.outermost(outlines.FORM, path) in forms
            only_jumps = _ONLY_JUMPS(text) and not (block.heading_level or _IN_CODE_OR_CELL(path))
            is_fixture = self._is_fixture(block, self._labels)
            if not (only_jumps or is_fixture or (in_a_form and not has_price(text))):
                yield block

    def _is_fixture(self, block: Block, labels: set[str]) -> bool:
        """Say whether it has a place to itself, and is a link or one of the site's labels."""
        key = _keys(block)[0]
        return key in self._fixtures and not _is_own(block) and (key[1] in labels or block.is_link)


def _keys(block: Block) -> tuple[_Key, _Key]:
    """Return its place with its words, and its place alone."""
    shape, text = block.shape, block.shown
    if LINK in block.text and len(text) <= LIMITS.max_line_characters and not block.heading_level:
        text = wording(without_ages(text))
    return (shape, text or IMAGE), (shape, "")


def _fixtures(sample: list[MainContent]) -> set[_Key]:
    """Return the lines that have a place to themselves, as a button or a byline's label has."""
    counts = Counter(
        key
        for content in sample
        for key in {_keys(block)[0] for block in content.blocks if _may_be_a_fixture(block)}
    )
    places = Counter(shape for shape, _ in {_keys(b)[0] for own in sample for b in own.blocks})
    return {key for key, n in counts.items() if places[key[0]] == 1 and n >= LIMITS.min_documents}


def _repeated_on_demand(sample: list[MainContent]) -> set[_Key]:
    """Return the lines of dialogs and the like that most pages with such an element have."""
    by_element = defaultdict[str, list[set[_Key]]](list)
    for content in sample:
        own = defaultdict[str, set[_Key]](set)
        for path, blocks in elements_on_demand(content).items():
            own[outlines.without_ranks(path)].update(_keys(block)[0] for block in blocks)
        for element, keys in own.items():
            by_element[element].append(keys)
    return {key for pages in by_element.values() for key in _repeated(pages, LIMITS.common_share)}


def _is_own(block: Block) -> bool:
    """Say whether it stays, however many pages have it."""
    path, text = block.path, block.text
    is_data = _IN_CODE_OR_CELL(path) and not block.is_link
    return bool(has_price(text) or IMAGE in text or is_data or _LINKS_TO_A_FILE(text))


def _may_be_a_fixture(block: Block) -> bool:
    return not (block.heading_level or _IN_CODE_OR_CELL(block.path) or _is_own(block))


def _repeated(documents: list[set[_Key]], share: float = LIMITS.repeated_share) -> set[_Key]:
    least = max(LIMITS.min_documents, share * len(documents))
    has_enough = len(documents) >= LIMITS.min_documents_for_a_paragraph
    return {
        key
        for key, count in Counter(key for keys in documents for key in keys).items()
        if count >= least and (has_enough or len(key[1].encode()) <= LIMITS.max_label_bytes)
    }


def _without_repeated(blocks: list[Block], repeated: set[_Key]) -> list[Block]:
    """Drop what is repeated above and below the page's own text, and repeated links within it.

    Other repeated lines within it are its labels and headings.
    """
    flags = [not _is_own(block) and _keys(block)[0] in repeated for block in blocks]
    own = [n for n, flag in enumerate(flags) if not flag]
    if not own:
        return []
    first = min([own[0], *(n for n in range(own[0]) if blocks[n].heading_level > 1)])
    return [
        block
        for block, flag in zip(blocks[first : own[-1] + 1], flags[first:], strict=False)
        if not (flag and block.is_link and not block.heading_level)
    ]


def _with_whole_rows(blocks: list[Block], content: MainContent) -> list[Block]:
    """Beside the main region, a cell that most pages have is template. Its row still needs it."""
    beside = {block for block in (*content.before, *content.after) if _is_short_cell(block)}
    rows = {block.path[:-STEP] for block in blocks if block in beside} if beside else ()
    if not rows:
        return blocks
    cells = (b for b in content.template if b.path[:-STEP] in rows and _is_short_cell(b))
    kept = {*map(id, blocks), *map(id, cells)}
    return [block for block in content.outline if id(block) in kept]


def _is_short_cell(block: Block) -> bool:
    is_cell = block.path[-STEP:].startswith(TAG_LETTERS["td"])
    return is_cell and not block.is_link and block.weight <= LIMITS.max_label_bytes


def _small_forms(blocks: list[Block]) -> set[str]:
    sizes = Counter[str]()
    for block in blocks:
        sizes[outlines.outermost(outlines.FORM, block.path)] += block.weight
    return {form for form, size in sizes.items() if size <= LIMITS.max_form_share * sizes.total()}
