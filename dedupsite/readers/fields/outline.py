"""Parses a page into its outline, and reads what its head declares."""

import hashlib
import html
import re
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple
from urllib.parse import urljoin

from resiliparse.parse.html import HTMLTree

from dedupsite.readers.fields.form_fields import flattened
from dedupsite.readers.fields.html_blocks import address_word, block_lines
from dedupsite.readers.fields.html_tags import parsable
from dedupsite.readers.fields.html_text import text_between_tags
from filters.caches import Store
from filters.outlines import MOUNTED, SCRIPTED, outline_of_text
from filters.responses import forbids_indexing
from filters.urls.fingerprints import fingerprint

_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root"
_MOUNT_ID = re.compile(
    '="(?<=id=")(?i:root|app|__next|__nuxt|___gatsby)"'
)  # "=" is rarer than "i".
_MAX_PLACEHOLDER_LENGTH = 60
_END_OF_HEAD = re.compile(r"(?i)</head[\s>]")
_NOSCRIPT = re.compile(r"(?is)<noscript[\s>].*?(?:</noscript>|\Z)")
_REFRESH = re.compile(
    r"(?is)\s*+(?=[\d.])(\d*+)[\d.]*+(?:\Z|(?=[;,\s])\s*+[;,]?+\s*+(?:url\s*+=\s*+|(?!))?+(.*))"
)
_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3})(?![A-Za-z])")
_ROOTED = re.compile(r"(?i)/|[a-z][a-z0-9+.-]*:")


class Markup(NamedTuple):
    outline: str
    title: str = ""
    canonical: str = ""
    refresh: str = ""  # Where the page sends its reader at once.
    noindex: bool = False
    language: str = ""


def digest_of_page(page: str) -> bytes:
    """A crawler's own digest will not do: it may be wrong, and says nothing of the encoding."""
    return hashlib.sha256(page.encode()).digest()


def parse_markup(page: str, digest: bytes) -> Markup:
    """A page that was parsed a short while ago is not parsed again."""
    if not (markup := _pages.get(digest)):
        markup = _parsed(page)
        _pages.keep(digest, markup, sum(len(part) for part in markup if isinstance(part, str)))
    return markup


_pages = Store[bytes, Markup]()
# A command puts one here that shares the work with other processes.
page_parser = ContextVar[Callable[[str, bytes], Markup]]("page_parser", default=parse_markup)


def read_markup(page: str) -> Markup:
    """The page must hold no lone surrogate. Nothing that it refers to is loaded."""
    return page_parser.get()(page, digest_of_page(page))


def _parsed(page: str) -> Markup:
    left_out: dict[str, str] = {}

    def rewrite(name: str, markup: str) -> str:
        left_out.setdefault(name, markup)
        return flattened(name, markup)

    # A browser does not let a tracking pixel there end the head.
    if end := _END_OF_HEAD.search(page):
        page = _NOSCRIPT.sub("", page[: end.start()]) + page[end.start() :]
    if (safe := parsable(page, rewrite)) is None:
        # With its digest, it is the same page only as one with the very same markup.
        text = f"{text_between_tags(page)}\n{fingerprint(page).hex()}"
        return Markup(outline_of_text(text))
    tree: Any = HTMLTree.parse(safe)
    root, head = tree.document, tree.head
    body = element.html if (element := tree.body) else ""
    flags = SCRIPTED + MOUNTED * _has_mount_point(tree, body) if "script" in left_out else ""
    # Selectors take twenty times as long as this search by name.
    base = next((b for b in root.get_elements_by_tag_name("base") if b.hasattr("href")), None)
    lines = block_lines(body)
    canonicals = {
        link.getattr("href", "").strip()
        for link in (head.query_selector_all("link[rel~=canonical i]") if head else ())
    }
    robots, metas = _metas(root, "name", "robots"), _metas(root, "http-equiv", "refresh")
    # A browser obeys the first that it can read.
    refresh = next(filter(_REFRESH.match, (meta.getattr("content", "") for meta in metas)), "")
    base_url = base.getattr("href").strip() if base else ""
    title = left_out.get("title", "").partition(">")[2].rpartition("</")[0]
    return Markup(
        "\n".join([f"{flags}\t{address_word(base.getattr('href')) if base else ''}", *lines]),
        " ".join(html.unescape(re.sub(r"&#\d{20,}", "", title)).split()),
        _resolved(canonicals.pop(), base_url) if len(canonicals) == 1 else "",
        _resolved(refresh_target(refresh), base_url),
        any(forbids_indexing(meta.getattr("content", "")) for meta in robots),
        _language(root),
    )


def _metas(root: Any, attribute: str, value: str) -> list[Any]:
    """Each node that Python gets costs as much as a search, and a page has dozens of `meta`."""
    found = root.get_elements_by_attr(attribute, value, case_insensitive=True)
    return [element for element in found if element.tag == "meta"]


def _language(root: Any) -> str:
    element = root.query_selector("html[lang]")
    found = _LANGUAGE.match(element.getattr("lang")) if element else None
    return found[1].lower() if found else ""


def refresh_target(instruction: str) -> str:
    """Return where a `Refresh` header or its `meta` element leads within a second, or ""."""
    found = _REFRESH.match(instruction)
    if not (found and found[2]) or found[1].lstrip("0") not in ("", "1"):
        return ""
    target = found[2]
    return (target[1:].partition(target[0])[0] if target[0] in "'\"" else target).strip()


def _resolved(link: str, base: str) -> str:
    """Apply the page's `<base>`. That may be relative itself, and then so is the result."""
    if not (link and base):
        return link
    if _ROOTED.match(base):
        with suppress(ValueError):
            return urljoin(base, link)
    elif not _ROOTED.match(link):
        path = re.split("[?#]", base)[0]
        return (path if link[0] in "?#" else path[: path.rfind("/") + 1]) + link
    return link


def _has_mount_point(tree: Any, body: str) -> bool:
    root = tree.document
    # The selector is slow, and most pages name none. A frameset would stand outside the body.
    is_named = not body or "<app-root" in body or _MOUNT_ID.search(tree.head.html + body)
    if not (is_named or root.get_elements_by_tag_name("frameset")):
        return False
    return any(
        not node.first_element_child and len(node.text) <= _MAX_PLACEHOLDER_LENGTH
        for node in root.query_selector_all(_MOUNT_POINTS)
    )
