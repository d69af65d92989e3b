"""Turns a parsed tree into the lines of an outline.

It reads the tree as the parser writes it out, with every element closed and every attribute
quoted. That is ten times as fast as visiting the nodes from Python.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from dedupsite.readers.fields.form_fields import field_words
from dedupsite.readers.fields.html_tags import BLOCKS
from filters import outlines
from filters.outlines import IMAGE, INDENT, LINE_BREAK, LINK, LINK_END, MARKERS, step_of
from filters.urls.fingerprints import fingerprint

MAX_ADDRESS_LENGTH = 2000
MAX_PATH_STEPS = 32  # Deeper blocks share their ancestor's path.
MAX_CACHED_TAG_LENGTH = MAX_REPEATED_LINK_LENGTH = 300

_TAG = re.compile("<([^>]*)>")
_ATTRIBUTE = re.compile(r' ([^ ]+?)="([^"]*)"')
_DIGITS = re.compile("[0-9]")
_LINE_START = re.compile(r"\n([ \t]*)")
_PIXEL_SIZES = ("0", "1", "2")
_PREFORMATTED, _CELL = outlines.TAG_LETTERS["pre"], outlines.TAG_LETTERS["td"]
_GAP = re.compile("(?<=[^ \n] ) +")
_NOTHING, _OPEN_BLOCK, _CLOSE_BLOCK, _OPEN_LINK, _CLOSE_LINK = range(5)
_MEDIA = frozenset(["img", "embed", "video", "audio", "source", "object", "frame"])
_ROLES_OF_TAGS = {
    "main": outlines.MAIN,
    "article": outlines.ARTICLE,
    "nav": outlines.NAVIGATION,
    "header": outlines.HEADER_OR_FOOTER,
    "footer": outlines.HEADER_OR_FOOTER,
    "aside": outlines.ASIDE,
    "form": outlines.FORM,
}
# ARIA's roles, and the ids and classes by which pages named the same parts before there were any.
_ROLES_OF_NAMES = {
    name: role
    for role, names in {
        outlines.NAVIGATION: "navigation nav navbar",
        outlines.HEADER_OR_FOOTER: "banner contentinfo header footer masthead",
        outlines.ASIDE: "complementary sidebar",
        outlines.NOTICE: "alert notice flash",
    }.items()
    for name in names.split()
}
_BACKGROUND = re.compile(r"""url\(\s*+(?:&quot;|')?((?:(?!&quot;)[^')\s]){1,2000})""")


def block_lines(serialized: str) -> list[str]:
    first, *pieces = _TAG.split(MARKERS.sub("", serialized))
    lines: list[str] = []
    outer: list[tuple[str, dict[str, int]]] = []
    # A link can span blocks, and then starts again in each.
    path, ranks, link, run = "", dict[str, int](), "", first
    for tag, text in zip(pieces[::2], pieces[1::2], strict=True):
        read = _read_cached_tag if len(tag) <= MAX_CACHED_TAG_LENGTH else _read_tag
        action, value, words = read(tag)
        if action == _NOTHING:
            pass
        elif action == _OPEN_LINK:
            run += LINK_END + value if link else value
            link = value
        elif action == _CLOSE_LINK:
            run += LINK_END if link else ""
            link = ""
        else:
            if run and not run.isspace() and (line := _line(path, run, link)):
                lines.append(line)
            run = link = link if _is_short(link) else f"{LINK} "
            if action == _OPEN_BLOCK:
                outer.append((path, ranks))
                like = _CELL if value[0] == _CELL else value  # A cell's rank is its column.
                rank = ranks[like] = ranks.get(like, -1) + 1
                if len(outer) <= MAX_PATH_STEPS:
                    path, ranks = f"{path}{value}{rank % 10}", {}
            elif outer:
                path, ranks = outer.pop()
        run += words + text
    return [*lines, line] if (line := _line(path, run, link)) else lines


def _line(path: str, run: str, open_link: str) -> str:
    if open_link:  # Where it has no text yet, the next block has it.
        before, _, text = run.rpartition(open_link)
        run = before if _is_short(open_link) and not text.strip() else run + LINK_END
    if "&" in run:
        run = _unescaped(run)
    if _PREFORMATTED in path:
        run = _GAP.sub(lambda gap: INDENT * len(gap[0]), run.strip()) if "  " in run else run
        run = _LINE_START.sub(lambda n: LINE_BREAK + INDENT * len(n[1].expandtabs(4)), run.strip())
    text = " ".join(run.split())
    return f"{path}\t{text}" if text else ""


def _is_short(link: str) -> bool:
    """A long address would fill memory, if it were repeated in each block that its link spans."""
    return len(link) <= MAX_REPEATED_LINK_LENGTH


def _read_tag(tag: str) -> tuple[int, str, str]:
    """Return what the tag does, the step or link that it opens, and the words that it adds."""
    name, space, rest = tag.partition(" ")
    if name.startswith("/"):
        closes_block = name[1:] in BLOCKS or name == "/textarea"
        return _CLOSE_BLOCK if closes_block else _CLOSE_LINK if name == "/a" else _NOTHING, "", ""
    attributes = dict(_ATTRIBUTE.findall(space + rest))
    words = _image_words(_BACKGROUND.findall(attributes.get("style", "")))
    if name in BLOCKS:
        return _OPEN_BLOCK, _step(name, attributes), words
    if name == "textarea":
        return _OPEN_BLOCK, step_of(name), f"{outlines.TEXT_AREA} "
    if name == "a" and "href" in attributes:
        return _OPEN_LINK, f"{LINK}{address_word(attributes['href'].partition('#')[0])} ", words
    if name in _MEDIA:
        words += _media_words(attributes)
    elif name == "input":
        words += field_words(attributes)
    return _NOTHING, "", "\n" if name in ("br", "hr") else words


_read_cached_tag = lru_cache(maxsize=20_000)(_read_tag)


def _step(tag: str, attributes: dict[str, str]) -> str:
    """An id with a digit names one item, and so is not that of a spot in the template."""
    identifier, classes = attributes.get("id", ""), attributes.get("class", "").split()
    identifier = "" if _DIGITS.search(identifier) else identifier
    first_class, declared = _DIGITS.sub("", "".join(classes[:1])), attributes.get("role", "")
    labels = (identifier, first_class, attributes.get("aria-label", ""))
    if any(label.lower().endswith(("breadcrumb", "breadcrumbs")) for label in labels):
        role = outlines.BREADCRUMBS
    elif declared == "main":
        role = outlines.MAIN
    else:
        named = filter(None, map(_ROLES_OF_NAMES.get, [declared, identifier.lower(), *classes]))
        role = _ROLES_OF_TAGS.get(tag) or next(named, "")
    return step_of(tag, identifier or first_class, role)


def _media_words(attributes: dict[str, str]) -> str:
    if attributes.get("width") in _PIXEL_SIZES and attributes.get("height") in _PIXEL_SIZES:
        return ""
    values = (
        value.split(maxsplit=1)[0] if "srcset" in name else value
        for name, value in attributes.items()
        if ("src" in name or name in ("data", "data-original", "poster")) and value.strip()
    )
    return _image_words(values)


def _image_words(addresses: Iterable[str]) -> str:
    return "".join(f" {IMAGE}{address_word(address)} " for address in addresses)


def address_word(written: str) -> str:
    """A browser leaves line breaks out of an address, and escapes its spaces."""
    if len(written) > MAX_ADDRESS_LENGTH:  # As an image's that is written out in the page.
        written = f"{written[:100]}~{fingerprint(written).hex()}"
    written = written.replace("&nbsp;", "%C2%A0").strip().replace(" ", "%20")
    return written if written.isprintable() else "".join(MARKERS.sub("", written).split())


def _unescaped(text: str) -> str:
    """The parser writes no other entities."""
    for entity, character in (("&lt;", "<"), ("&gt;", ">"), ("&quot;", '"'), ("&nbsp;", " ")):
        text = text.replace(entity, character)
    return text.replace("&amp;", "&")
