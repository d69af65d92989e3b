"""The text of an HTML page, in time and memory that grow only with its length."""

import html
import re

from dedupsite.readers.fields.html_tags import BLOCKS, TOKEN, parsable
from filters.caches import Store
from filters.outlines import ARTICLE, LINK, MAIN, TAG_LETTERS, parse_outline, visible_text

_NEARLY_EMPTY_BYTES = 50
_LEAST_ENTRY_BYTES = 40  # A shorter link is more often a menu's than a list's.
# Python refuses to convert thousands of digits, and no character needs more than seven.
_LONG_NUMBER = re.compile(r"&#\d{20,};?")
_main_texts = Store[bytes, str]()  # By the page's digest.


def main_text(page: str) -> str:
    """Return the page's main text, a paragraph a line, or all its text if that is nearly empty.

    The page must hold no lone surrogate. Nothing that it refers to is loaded.
    """
    from dedupsite.readers.fields.outline import digest_of_page

    if (text := _main_texts.get(digest := digest_of_page(page))) is None:
        text = _extracted(page)
        _main_texts.keep(digest, text, len(text))
    return text


def _extracted(page: str) -> str:
    safe = parsable(page)
    if safe is None:
        return text_between_tags(page)
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    tree = HTMLTree.parse(safe)
    text = _tidied(extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False))
    if len(text[:_NEARLY_EMPTY_BYTES].encode()) >= _NEARLY_EMPTY_BYTES:
        return text
    return _tidied(extract_plain_text(tree, list_bullets=False, alt_texts=False))


def text_between_tags(page: str) -> str:
    """Return all the text of a page of which no tree can be built."""
    return _tidied(html.unescape(_LONG_NUMBER.sub("\ufffd", TOKEN.sub(_gap, page))))


def with_link_lists(text: str, outline: str, page: str) -> str:
    """Add the links that the main text lacks, if they outweigh half of it: it is a listing then."""
    from dedupsite.readers.fields.outline import read_markup

    blocks = parse_outline(outline or read_markup(page).outline).blocks
    linking = [b.text for b in blocks if LINK in b.text and not _is_around(b.path)]
    lines, lacking, size, unseen = set(text.split("\n")), [], 0, sum(map(len, linking))
    known: set[str] = set()
    for block in linking:
        if 2 * (size + unseen) <= len(text):  # Not even all the rest would be enough.
            return text
        unseen -= len(block)
        if (link := visible_text(block)) in lines or len(link.encode()) < _LEAST_ENTRY_BYTES:
            continue
        known, link = known or set(text.split()), " ".join(words := link.split())
        if not known.issuperset(words) and len(link.encode()) >= _LEAST_ENTRY_BYTES:
            lacking.append(link)
            size += len(link)
    return "\n".join([text, *lacking]).strip() if 2 * size > len(text) else text


def _is_around(path: str) -> bool:
    outer, landmark, _ = path.partition(TAG_LETTERS["nav"])
    return bool(landmark) and not {MAIN, ARTICLE} & {*outer}


def _gap(token: re.Match[str]) -> str:
    name = (token["name"] or "").lower()
    return "\n" if name in BLOCKS or name in ("br", "hr") else ""


def _tidied(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
