"""Parses a page into its outline, and reads what its head declares."""

import html
import re
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin

from resiliparse.parse.html import HTMLTree

from dedupsite.readers.fields.form_fields import flattened
from dedupsite.readers.fields.html_blocks import address_word, block_lines
from dedupsite.readers.fields.html_tags import parsable
from dedupsite.readers.fields.html_text import text_between_tags
from filters.outlines import MOUNTED, SCRIPTED, outline_of_text
from filters.responses import forbids_indexing
from filters.urls.fingerprints import fingerprint

_MOUNT_POINTS = "#root, #app, #__next, #__nuxt, #___gatsby, app-root"
_MAX_PLACEHOLDER_LENGTH = 60
_END_OF_HEAD = re.compile(r"(?i)</head[\s>]")
_NOSCRIPT = re.compile(r"(?is)<noscript[\s>].*?(?:</noscript>|\Z)")
_REFRESH = re.compile(
    r"(?is)\s*+(?=[\d.])(\d*+)[\d.]*+(?:\Z|(?=[;,\s])\s*+[;,]?+\s*+(?:url\s*+=\s*+)?+(.*))"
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


def read_markup(page: str) -> Markup:
    """The page must hold no lone surrogate. Nothing that it refers to is loaded."""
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
    flags = SCRIPTED + MOUNTED * _has_mount_point(root) if "script" in left_out else ""
    base = root.query_selector("base[href]")
    lines = block_lines(tree.body.html) if tree.body else []
    canonicals = {
        link.getattr("href", "").strip()
        for link in (head.query_selector_all("link[rel~=canonical i]") if head else ())
    }
    robots = root.query_selector_all("meta[name=robots i]")
    metas = root.query_selector_all("meta[http-equiv=refresh i]")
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


def _has_mount_point(root: Any) -> bool:
    return any(
        not node.first_element_child and len(node.text) <= _MAX_PLACEHOLDER_LENGTH
        for node in root.query_selector_all(_MOUNT_POINTS)
    )
