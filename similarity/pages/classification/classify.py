"""Tells from its main content whether a page is a list, a form, or has text of its own."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from filters import outlines
from filters.outlines import IMAGE, WHOLE_LINK
from similarity.pages import kinds
from similarity.pages.classification.phrases import hint_in, stock_answer_in
from similarity.pages.content.addresses import OWN_URL, own_address, split_address, value_of
from similarity.pages.content.blocks import (
    Block,
    has_price,
    link_targets,
    shown_by,
)
from similarity.pages.content.main_content import ContentReader, MainContent
from similarity.pages.kinds import Traits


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
_words_and_numbers = re.compile(r"[^\W_]+").findall
_TEXT_AREA = outlines.TAG_LETTERS["textarea"]

Entry = list[Block]  # A heading that links to another page, and what stands under it.


def traits_of(content: MainContent, reader: ContentReader) -> Traits:
    blocks = reader.own_blocks(content)
    fields = [block.text for block in blocks if outlines.FIELD in block.text]
    kind, is_sure = _kind(content, _unwrapped(blocks), "".join(fields), reader)
    shown = shown_by(blocks)
    is_short = len(shown.encode()) <= THRESHOLDS.max_short_bytes and kind != kinds.LIST
    words = _url_words(content)
    has_password = any(outlines.PASSWORD in text for text in fields)
    return Traits(
        kind,
        is_sure,
        is_short,
        has_password and kind == kinds.FORM,
        any(text.startswith(outlines.TEXT_AREA) for text in fields),
        own_address(content.visit) in map(split_address, link_targets(content.template)),
        stock_answer_in(content.heading, content.visit.title, blocks, words) if is_short else "",
        kinds.WALL if has_password else hint_in(content.heading, content.visit.title, shown, words),
        _matches_path(content),
        _has_permalinks(content),
        hash(shown_by(content.blocks)),
        hash(tuple([block.text for block in blocks[: THRESHOLDS.opening_blocks]])),
        _answer(shown, blocks, words) if is_short else 0,
    )


def _unwrapped(blocks: list[Block]) -> list[Block]:
    """Some frameworks put the whole page in a form, with its heading."""
    if any(outlines.FORM in block.path for block in blocks if block.heading_level == 1):
        return [Block(b.path.replace(outlines.FORM, ".", 1), b.text) for b in blocks]
    return blocks


def _kind(
    content: MainContent, blocks: list[Block], fields: str, reader: ContentReader
) -> tuple[str, bool]:
    if outlines.PASSWORD in fields:  # Such a form has its error messages ready.
        blocks = [block for block in blocks if outlines.ON_DEMAND not in block.path]
    entries = list(_entries(content, blocks, reader))
    in_entries = {id(block) for entry in entries for block in entry}
    rest = [block for block in blocks if id(block) not in in_entries] if entries else blocks
    shapes = Counter([entry[0].shape for entry in entries])
    prose, listed, quoting = _prose_in(rest), 0, 0
    for number, entry in enumerate(entries):
        size, own = sum(block.weight for block in entry), _prose_in(entry)
        repeats = shapes[entry[0].shape] >= THRESHOLDS.min_entries
        if own and number < THRESHOLDS.max_checked_entries and _quotes(content, entry, reader):
            listed, quoting = listed + size, quoting + 1
        elif not own or (repeats and size <= THRESHOLDS.max_summary_bytes):
            listed += size
        else:
            prose += own
    links = [block for block in rest if block.is_link and _is_listed(block)]
    listed += sum(block.weight for block in links)
    if prose >= max(THRESHOLDS.min_prose_bytes, THRESHOLDS.max_introduction_share * listed):
        return kinds.CONTENT, True
    is_home_with_text = prose and not entries and own_address(content.visit) == ("/", ())
    if is_home_with_text or _offers_something(rest):
        return kinds.CONTENT, True
    if outlines.PASSWORD in fields and not _has_text_or_picture(content, rest):
        return kinds.FORM, True
    if outlines.TEXT_AREA in fields or fields.count(outlines.TEXT_FIELD) > 1:
        if quoting or len(entries) >= THRESHOLDS.min_entries:
            return kinds.LIST, False
        return (kinds.CONTENT if _has_text_or_picture(content, rest) else kinds.FORM), False
    total = sum(block.weight for block in blocks if outlines.FORM not in block.path)
    only_entries = entries and not (prose or any(map(_is_picture, blocks)))
    several = only_entries or len(entries) + len(links) >= THRESHOLDS.min_entries
    if (quoting or several) and listed >= THRESHOLDS.min_listed_share * total:
        return kinds.LIST, bool(quoting and not prose)
    return (kinds.FORM if outlines.TEXT_FIELD in fields and not prose else kinds.CONTENT), False


def _is_listed(link: Block) -> bool:
    if outlines.FORM in link.path:
        return False
    if OWN_URL not in link.text:
        return any(link.links)
    return any(to and text.strip() != OWN_URL for to, text in WHOLE_LINK.findall(link.text))


def _paragraphs(blocks: list[Block]) -> list[Block]:
    least, in_a_form = THRESHOLDS.min_sentence_bytes, THRESHOLDS.min_sentence_bytes_in_a_form
    return [
        block
        for block in blocks
        if block.weight_outside_links >= (in_a_form if outlines.FORM in block.path else least)
        and not (block.heading_level or block.is_link or _TEXT_AREA in block.path)
    ]


def _prose_in(blocks: list[Block]) -> int:
    return sum([block.weight_outside_links for block in _paragraphs(blocks)])


def _entries(content: MainContent, blocks: list[Block], reader: ContentReader) -> Iterator[Entry]:
    entry: Entry = []
    for block in blocks:
        level = block.heading_level
        leads_away = level and block.is_link and _target_of(block, content, reader) is not None
        if entry and (leads_away or 0 < level <= entry[0].heading_level):
            yield entry
            entry = []
        if entry or leads_away:
            entry.append(block)
    if entry:
        yield entry


def _target_of(heading: Block, content: MainContent, reader: ContentReader) -> str | None:
    """Return the address of the site's other page that the heading links to."""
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
    if not (page := reader.page_at(_target_of(entry[0], content, reader) or "", content.visit)):
        return False
    target = reader.read(page)
    headings = [block for block in target.main if block.heading_level and block.is_link]
    if any(reader.page_at(own, page) is content.visit for own in link_targets(headings)):
        return False
    quoted = [
        b for b in _paragraphs(entry) if b.shown[: THRESHOLDS.quoted_characters] in target.shown
    ]
    return 2 * _prose_in(quoted) > _prose_in(entry)


def _offers_something(blocks: list[Block]) -> bool:
    """Say whether it has a price of its own, and not one in each row of a list."""
    shapes = [block.shape for block in blocks if not block.is_link and has_price(block.shown)]
    return bool(shapes) and 1 in Counter(shapes).values()


def _has_text_or_picture(content: MainContent, blocks: list[Block]) -> bool:
    """Say whether it is a short article above its reply form, and not a form with instructions."""
    above = list(takewhile(lambda block: outlines.FORM not in block.path, blocks))
    page = content.visit
    return any(
        outlines.ARTICLE in block.path or _is_picture(block)
        for block in above
        if not block.heading_level
    ) or (page.declared_canonical == page.url_without_tracking and bool(_paragraphs(above)))


def _is_picture(block: Block) -> bool:
    return IMAGE in block.text and not block.is_link


def _url_words(content: MainContent) -> str:
    path, pairs = own_address(content.visit)
    return " ".join([path, *map(value_of, pairs)]).lower()


def _has_permalinks(content: MainContent) -> bool:
    """One link to itself shows nothing: a wall has that too, to try again."""
    path, pairs = own_address(content.visit)
    links = [*map(split_address, link_targets(content.main))] if pairs else []
    if (path, pairs) not in links and ("", pairs) not in links:
        return False
    return any(to in ("", path) and own not in ((), pairs) for to, own in links)


def _matches_path(content: MainContent) -> bool:
    name = own_address(content.visit)[0].rstrip("/").rpartition("/")[2].lower().rsplit(".", 1)[0]
    named = set(_WORD.findall(f"{content.heading or content.visit.title}".lower()))
    words = _WORD.findall(name)
    return bool(words) and 2 * sum(word in named for word in words) > len(words)


def _answer(shown: str, blocks: list[Block], url_words: str) -> int:
    own = set(_words_and_numbers(url_words))
    words = [word for word in _words_and_numbers(shown.lower()) if word not in own]
    return hash((*words, *(block.text for block in blocks if _is_picture(block)))) if words else 0
