"""Tells from its main content whether a page is a list, a form, or has text of its own."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from filters import outlines
from filters.outlines import IMAGE, WHOLE_LINK, Block, visible_text, without_ranks
from similarity.pages import kinds
from similarity.pages.addresses import OWN_URL, own_address, split_address, value_of
from similarity.pages.blocks import (
    has_price,
    heading_level,
    is_link,
    link_targets,
    shown_text,
    weight,
    weight_outside_links,
)
from similarity.pages.kinds import Traits
from similarity.pages.main_content import ContentReader, MainContent
from similarity.pages.phrases import hint_in, stock_answer_in


@dataclass(frozen=True)
class Thresholds:
    min_sentence_bytes: int = 50  # Shorter blocks are labels, dates and cells.
    min_sentence_bytes_in_a_form: int = 200  # There, shorter ones are instructions.
    min_prose_bytes: int = 250  # With this much text of its own, a page is content.
    max_introduction_share: float = 0.15  # Unless that only introduces a long list.
    min_listed_share: float = 0.35  # Of a list's bytes. The rest are its dates and counts.
    min_entries: int = 3
    max_summary_bytes: int = 500  # An entry that is longer must be shown to quote its target.
    max_checked_entries: int = 30
    quoted_characters: int = 30
    opening_blocks: int = 3  # A heading alone can be that of a whole section.
    max_short_bytes: int = 600  # Errors and walls say little.


THRESHOLDS = Thresholds()

_WORD = re.compile(r"[^\W\d_]{3,}|[\u3040-\u9fff]{2}")
_TEXT_AREA = outlines.TAG_LETTERS["textarea"]

Entry = list[Block]  # A heading that links to another page, and what stands under it.


def traits_of(content: MainContent, reader: ContentReader) -> Traits:
    blocks = reader.own_blocks(content)
    kind, is_sure = _kind(content, _unwrapped(blocks), reader)
    shown = " ".join(filter(None, (shown_text(block.text) for block in blocks)))
    is_short = len(shown.encode()) <= THRESHOLDS.max_short_bytes and kind != kinds.LIST
    words = _url_words(content)
    has_password = any(outlines.PASSWORD in block.text for block in blocks)
    return Traits(
        kind,
        is_sure,
        is_short,
        has_password and kind == kinds.FORM,
        any(block.text.startswith(outlines.TEXT_AREA) for block in blocks),
        own_address(content.visit) in map(split_address, link_targets(content.template)),
        stock_answer_in(content.heading, content.visit.title, blocks, words) if is_short else "",
        kinds.WALL if has_password else hint_in(content.heading, content.visit.title, shown, words),
        _matches_path(content),
        _has_permalinks(content),
        hash(content.shown),
        hash(tuple(block.text for block in blocks[: THRESHOLDS.opening_blocks])),
        _answer(shown, blocks, words) if is_short else 0,
    )


def _unwrapped(blocks: list[Block]) -> list[Block]:
    """Some frameworks put the whole page in a form, with its heading."""
    if any(heading_level(block) == 1 and outlines.FORM in block.path for block in blocks):
        return [Block(path.replace(outlines.FORM, ".", 1), text) for path, text in blocks]
    return blocks


def _kind(content: MainContent, blocks: list[Block], reader: ContentReader) -> tuple[str, bool]:
    entries = list(_entries(content, blocks, reader))
    in_entries = {id(block) for entry in entries for block in entry}
    rest = [block for block in blocks if id(block) not in in_entries]
    shapes = Counter(without_ranks(entry[0].path) for entry in entries)
    prose, listed, quoting = sum(map(_prose_in, rest)), 0, 0
    for number, entry in enumerate(entries):
        size, own = sum(weight(block.text) for block in entry), sum(map(_prose_in, entry))
        repeats = shapes[without_ranks(entry[0].path)] >= THRESHOLDS.min_entries
        if own and number < THRESHOLDS.max_checked_entries and _quotes(content, entry, reader):
            listed, quoting = listed + size, quoting + 1
        elif not own or (repeats and size <= THRESHOLDS.max_summary_bytes):
            listed += size
        else:
            prose += own
    links = [block for block in rest if _is_listed(block)]
    listed += sum(weight(block.text) for block in links)
    if prose >= max(THRESHOLDS.min_prose_bytes, THRESHOLDS.max_introduction_share * listed):
        return kinds.CONTENT, True
    is_home_with_text = prose and not entries and own_address(content.visit) == ("/", ())
    if is_home_with_text or _offers_something(rest):
        return kinds.CONTENT, True
    fields = "".join(block.text for block in blocks if outlines.FIELD in block.text)
    if outlines.PASSWORD in fields and not _has_text_or_picture(content, rest):
        return kinds.FORM, True
    if outlines.TEXT_AREA in fields or fields.count(outlines.TEXT_FIELD) > 1:
        if quoting or len(entries) >= THRESHOLDS.min_entries:
            return kinds.LIST, False
        return (kinds.CONTENT if _has_text_or_picture(content, rest) else kinds.FORM), False
    total = sum(weight(block.text) for block in blocks if outlines.FORM not in block.path)
    only_entries = entries and not (prose or any(map(_is_picture, blocks)))
    several = only_entries or len(entries) + len(links) >= THRESHOLDS.min_entries
    if (quoting or several) and listed >= THRESHOLDS.min_listed_share * total:
        return kinds.LIST, bool(quoting and not prose)
    return (kinds.FORM if outlines.TEXT_FIELD in fields and not prose else kinds.CONTENT), False


def _is_listed(block: Block) -> bool:
    if outlines.FORM in block.path or not is_link(block.text):
        return False
    return any(
        address and text.strip() != OWN_URL for address, text in WHOLE_LINK.findall(block.text)
    )


def _prose_in(block: Block) -> int:
    path, text = block
    if weight(text) < THRESHOLDS.min_sentence_bytes:
        return 0
    if heading_level(block) or _TEXT_AREA in path or is_link(text):
        return 0
    in_a_form = outlines.FORM in path
    least = THRESHOLDS.min_sentence_bytes_in_a_form if in_a_form else THRESHOLDS.min_sentence_bytes
    return size if (size := weight_outside_links(text)) >= least else 0


def _entries(content: MainContent, blocks: list[Block], reader: ContentReader) -> Iterator[Entry]:
    entry: Entry = []
    for block in blocks:
        level = heading_level(block)
        leads_away = bool(level) and _target_of(block, content, reader) is not None
        if entry and (leads_away or 0 < level <= heading_level(entry[0])):
            yield entry
            entry = []
        if entry or leads_away:
            entry.append(block)
    if entry:
        yield entry


def _target_of(heading: Block, content: MainContent, reader: ContentReader) -> str | None:
    """Return the address of the site's other page that the heading links to."""
    if not is_link(heading.text):
        return None
    address = max(WHOLE_LINK.findall(heading.text), key=lambda link: len(link[1]), default=[""])[0]
    if not address.startswith(("/", "?")) or address.startswith("//"):
        return None
    path, pairs = split_address(address)
    target, (own_path, own_pairs) = (
        reader.page_at(address, content.visit),
        own_address(content.visit),
    )
    if target:
        return None if target.title == content.visit.title and path in ("", own_path) else address
    return None if path in ("", own_path) and {*own_pairs} <= {*pairs} else address


def _quotes(content: MainContent, entry: Entry, reader: ContentReader) -> bool:
    """Say whether most of its text is that of its target, which does not quote it in turn."""
    paragraphs = [block for block in entry if _prose_in(block)]
    if not (page := reader.page_at(_target_of(entry[0], content, reader) or "", content.visit)):
        return False
    target = reader.read(page)
    headings = (block for block in target.main if heading_level(block) and is_link(block.text))
    if any(reader.page_at(own, page) is content.visit for own in link_targets(headings)):
        return False
    starts = ((visible_text(b.text)[: THRESHOLDS.quoted_characters], b) for b in paragraphs)
    quoted = sum(_prose_in(block) for start, block in starts if start in target.shown)
    return 2 * quoted > sum(map(_prose_in, paragraphs))


def _offers_something(blocks: list[Block]) -> bool:
    """Say whether it has a price of its own, and not one in each row of a list."""
    prices = Counter(
        without_ranks(p) for p, text in blocks if has_price(text) and not is_link(text)
    )
    return 1 in prices.values()


def _has_text_or_picture(content: MainContent, blocks: list[Block]) -> bool:
    """Say whether it is a short article above its reply form, and not a form with instructions."""
    above = list(takewhile(lambda block: outlines.FORM not in block.path, blocks))
    page = content.visit
    return any(
        outlines.ARTICLE in block.path or _is_picture(block)
        for block in above
        if not heading_level(block)
    ) or (page.declared_canonical == page.url_without_tracking and any(map(_prose_in, above)))


def _is_picture(block: Block) -> bool:
    return IMAGE in block.text and not is_link(block.text)


def _url_words(content: MainContent) -> str:
    path, pairs = own_address(content.visit)
    return " ".join([path, *map(value_of, pairs)]).lower()


def _has_permalinks(content: MainContent) -> bool:
    """One link to itself shows nothing: a wall has that too, to try again."""
    path, pairs = own_address(content.visit)
    links = map(split_address, link_targets(content.main)) if pairs else ()
    queries = {own for to, own in links if to in ("", path) and own}
    return pairs in queries and len(queries) > 1


def _matches_path(content: MainContent) -> bool:
    name = own_address(content.visit)[0].rstrip("/").rpartition("/")[2].lower().rsplit(".", 1)[0]
    named = set(_WORD.findall(f"{content.heading or content.visit.title}".lower()))
    words = _WORD.findall(name)
    return bool(words) and 2 * sum(word in named for word in words) > len(words)


def _answer(shown: str, blocks: list[Block], url_words: str) -> int:
    own = set(re.findall(r"[^\W_]+", url_words))
    words = [word for word in re.findall(r"[^\W_]+", shown.lower()) if word not in own]
    return hash((*words, *(block.text for block in blocks if _is_picture(block)))) if words else 0
