"""The text of an HTML page, in time and memory that grow only with its length."""

import html
import re

from dedupsite.readers.fields.html_tags import BLOCKS, TOKEN, parsable
from filters.responses import BODY, IMAGE, LINK, PLACE

_NEARLY_EMPTY_BYTES = 50
_LEAST_ENTRY_BYTES = 40  # A shorter link is more often a menu's than a list's.
_ADDRESS = re.compile(f"[{LINK}{IMAGE}][^ ]*")
# Python refuses to convert thousands of digits, and no character needs more than seven.
_LONG_NUMBER = re.compile(r"&#\d{20,};?")


def main_text(page: str) -> str:
    """Return the page's main text, a paragraph a line, or all its text if that is nearly empty.

    The page must hold no lone surrogate. Nothing that it refers to is loaded.
    """
    safe = parsable(page)
    if safe is None:
        return _tidied(html.unescape(_LONG_NUMBER.sub("\ufffd", TOKEN.sub(_gap, page))))
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    tree = HTMLTree.parse(safe)
    text = _tidied(extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False))
    if len(text[:_NEARLY_EMPTY_BYTES].encode()) >= _NEARLY_EMPTY_BYTES:
        return text
    return _tidied(extract_plain_text(tree, list_bullets=False, alt_texts=False))


def with_link_lists(text: str, outline: str, page: str) -> str:
    """Add the links that the main text lacks, if they outweigh half of it: it is a listing then."""
    from dedupsite.readers.fields.outline import read_markup

    known, lines = set(text.split()), (outline or read_markup(page).outline).split("\n")[1:]
    links = (_ADDRESS.sub("", line[PLACE:]) for line in lines if line[0] == BODY and LINK in line)
    lacking = [" ".join(words) for link in links if not known.issuperset(words := link.split())]
    lacking = [link for link in lacking if len(link.encode()) >= _LEAST_ENTRY_BYTES]
    return "\n".join([text, *lacking]).strip() if 2 * sum(map(len, lacking)) > len(text) else text


def _gap(token: re.Match[str]) -> str:
    name = (token["name"] or "").lower()
    return "\n" if name in BLOCKS or name in ("br", "hr") else ""


def _tidied(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
