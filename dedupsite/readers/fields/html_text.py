"""The text of an HTML page, in time and memory that grow only with its length."""

import html
import re

from dedupsite.readers.fields.html_tags import BLOCKS, TOKEN, parsable

_NEARLY_EMPTY_BYTES = 50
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


def _gap(token: re.Match[str]) -> str:
    name = (token["name"] or "").lower()
    return "\n" if name in BLOCKS or name in ("br", "hr") else ""


def _tidied(text: str) -> str:
    return "\n".join(filter(None, map(str.strip, text.split("\n"))))
