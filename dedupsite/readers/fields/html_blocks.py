"""Turns a parsed tree into the lines of an outline.

It reads the tree as the parser writes it out, with every element closed and every attribute
quoted. That is ten times as fast as visiting the nodes from Python.
"""

import re
from collections.abc import Iterable
from itertools import repeat

from dedupsite.readers.fields.form_fields import field_words
from dedupsite.readers.fields.html_tags import BLOCKS
from filters import outlines
from filters.caches import Memo, Store
from filters.outlines import IMAGE, INDENT, LINE_BREAK, LINK, LINK_END, MARKERS, indented, step_of
from filters.urls.fingerprints import fingerprint

MAX_ADDRESS_LENGTH = 2000
MAX_PATH_STEPS = 32  # Deeper blocks share their ancestor's path.
MAX_REPEATED_LINK_LENGTH = 300

_TAG_AND_TEXT = re.compile("<([^>]*+)(>)([^<]*+)")
_ATTRIBUTE = re.compile(r' ([^ ][^ =]*+(?:=(?!")[^ =]*+)*)="([^"]*+)"')
# A page is cut before these blocks, and most pieces are on other pages of its site too. Finer
# cuts find more of those, but cost more than that saves.
_CUT = re.compile("<(?=(?:div|ul|tr|h2)[ >])")
_MARKERS = MARKERS.findall("".join(map(chr, range(32))))  # One by one, they are found faster.
_DIGITS = re.compile("[0-9]")
_LINE_START = re.compile(r"\n([ \t]*)")
_PIXEL_SIZES = ("0", "1", "2")
_PREFORMATTED, _CELL = outlines.TAG_LETTERS["pre"], outlines.TAG_LETTERS["td"]
_GAP = re.compile("(?<=[^ \n] ) +")
_NOTHING, _OPEN_BLOCK, _CLOSE_BLOCK, _OPEN_LINK, _CLOSE_LINK = range(5)
_MEDIA = frozenset(["img", "embed", "video", "audio", "source", "object", "frame"])
_TELLING = BLOCKS | _MEDIA | {"a", "input"}  # Of other tags, only a background image matters.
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
_ON_DEMAND_NAME = re.compile(
    r" (?:(?:alert)?dialog|listbox|tooltip|modal|dropdown(?:-menu)?|d-none|hide"
    r"|(?!overflow)(?:[a-z]+-)?hidden) "
).search
_SHOWN_ON_WIDE_SCREENS = re.compile(r"(?:sm|md|lg|xl)[-:](?:block|flex|inline|grid|table)").search
_HIDING_STYLE = re.compile(r"(?i)display: *none").search
_CODE = LINE_BREAK  # Within a run, it marks where a `code` element starts.
_BACKGROUND = re.compile(r"""url\(\s*+(?:&quot;|')?((?:(?!&quot;)[^')\s]){1,2000})""")


# The text after a block's tag: the step that the tag opens, or else _END or _NO_TAG, then the text
# with its white space, and the text as the end of a line.
_Run = tuple[str, str, str]
_END, _NO_TAG = "/", ""


def block_lines(serialized: str) -> list[str]:
    if any(marker in serialized for marker in _MARKERS):
        serialized = MARKERS.sub("", serialized)
    lines: list[str] = []
    outer: list[tuple[str, dict[str, int]]] = []
    path, ranks = "", dict[str, int]()
    for step, spaced, text in _runs_by_pieces(serialized):
        if step == _END:
            if outer:
                path, ranks = outer.pop()
        elif step:
            outer.append((path, ranks))
            like = _CELL if step[0] == _CELL else step  # A cell's rank is its column.
            rank = ranks[like] = ranks.get(like, -1) + 1
            if len(outer) <= MAX_PATH_STEPS:
                path, ranks = f"{path}{step}{'0123456789'[rank % 10]}", {}
        if text:
            lines.append(f"{path}\t{_preformatted(spaced) if _PREFORMATTED in path else text}")
    return lines


def _runs_by_pieces(serialized: str) -> list[_Run]:
    runs: list[_Run] = []
    link = ""
    for piece in _CUT.split(serialized.removeprefix("<")):
        if link or (own := _known_runs.get(piece)) is None:
            tags = map(str.partition, piece.split("<"), repeat(">"))
            if not (read := _runs(tags, link, starts_page=not runs)):
                return _runs_of_whole(serialized)
            if runs and not (link or read[1]):
                _known_runs.keep(piece, read[0], len(piece))
            own, link = read
        runs += own
    return runs


def _runs_of_whole(serialized: str) -> list[_Run]:
    """The name of a tag or an attribute may hold a bracket, and then no cut is safe."""
    read = _runs(_TAG_AND_TEXT.findall(serialized), "", starts_page=True)
    return read[0] if read else []


def _runs(
    tags: Iterable[tuple[str, str, str]], link: str, starts_page: bool
) -> tuple[list[_Run], str] | None:
    """Take each tag, its ">" and the text after it. Return the runs and the link that stays open.

    Return None if a tag lacks its end.
    """
    runs: list[_Run] = []
    run, step, is_wanted = "", _NO_TAG, starts_page
    for tag, end, text in tags:
        if not end:
            return None
        action, value, words = _known_tags[tag]
        if action == _NOTHING:
            pass
        elif action == _OPEN_LINK:
            run += LINK_END + value if link else value
            link = value
        elif action == _CLOSE_LINK:
            run += LINK_END if link else ""
            link = ""
        else:
            if is_wanted:
                runs.append(_run(step, run, link) if run and not run.isspace() else (step, "", ""))
            step, is_wanted = value, True
            # A link can span blocks, and then starts again in each.
            run = link = link if not link or _is_short(link) else f"{LINK} "
        run += words + text
    runs.append(_run(step, run, link) if run and not run.isspace() else (step, "", ""))
    return runs, link


def _run(step: str, run: str, open_link: str) -> _Run:
    # Viewers of source give each line a cell, and keep its indentation by a style.
    is_code = False
    if _CODE in run:
        first, _, rest = run.partition(_CODE)
        is_code, run = not first.strip(), first + rest.replace(_CODE, "")
    if open_link:  # Where it has no text yet, the next block has it.
        before, _, text = run.rpartition(open_link)
        run = before if _is_short(open_link) and not text.strip() else run + LINK_END
    if "&" in run:
        run = _unescaped(run)
    return step, run, indented(run[len(first) :]) if is_code else " ".join(run.split())


def _preformatted(run: str) -> str:
    run = _GAP.sub(lambda gap: INDENT * len(gap[0]), run.strip()) if "  " in run else run
    run = _LINE_START.sub(lambda n: LINE_BREAK + INDENT * len(n[1].expandtabs(4)), run.strip())
    return " ".join(run.split())


def _is_short(link: str) -> bool:
    """A long address would fill memory, if it were repeated in each block that its link spans."""
    return len(link) <= MAX_REPEATED_LINK_LENGTH


def _read_tag(tag: str) -> tuple[int, str, str]:
    """Return what the tag does, the step or link that it opens, and the words that it adds."""
    name, space, rest = tag.partition(" ")
    if name.startswith("/"):
        if name[1:] in BLOCKS or name == "/textarea":
            return _CLOSE_BLOCK, _END, ""
        return _CLOSE_LINK if name == "/a" else _NOTHING, "", ""
    has_image = "url(" in rest
    attributes = dict(_ATTRIBUTE.findall(space + rest)) if has_image or name in _TELLING else {}
    words = _image_words(_BACKGROUND.findall(attributes.get("style", ""))) if has_image else ""
    if name in BLOCKS:
        return _OPEN_BLOCK, _step(name, attributes), words
    if name == "textarea":
        return _OPEN_BLOCK, step_of(name), f"{outlines.TEXT_AREA} "
    if name == "a" and "href" in attributes:
        return _OPEN_LINK, f"{LINK}{address_word(attributes['href'].partition('#')[0])} ", words
    if name == "code":
        words += _CODE
    elif name in _MEDIA:
        words += _media_words(attributes)
    elif name == "input":
        words += field_words(attributes)
    return _NOTHING, "", "\n" if name in ("br", "hr") else words


_known_tags = Memo(_read_tag)
_known_runs = Store[str, list[_Run]]()


def _step(tag: str, attributes: dict[str, str]) -> str:
    """An id with a digit names one item, and so is not that of a spot in the template."""
    identifier, classes = attributes.get("id", ""), attributes.get("class", "").split()
    identifier = "" if _DIGITS.search(identifier) else identifier
    first_class, declared = _DIGITS.sub("", "".join(classes[:1])), attributes.get("role", "")
    labels = f"{identifier}>{first_class}>{attributes.get('aria-label', '')}>".lower()
    if "breadcrumb>" in labels or "breadcrumbs>" in labels:  # No tag holds that bracket.
        role = outlines.BREADCRUMBS
    elif declared == "main":
        role = outlines.MAIN
    else:
        named = filter(None, map(_ROLES_OF_NAMES.get, [declared, identifier.lower(), *classes]))
        role = _ROLES_OF_TAGS.get(tag) or next(named, "")
    if not role and _is_on_demand(tag, attributes, classes):
        role = outlines.ON_DEMAND
    return step_of(tag, identifier or first_class, role)


def _is_on_demand(tag: str, attributes: dict[str, str], classes: list[str]) -> bool:
    names = " ".join(["", tag, attributes.get("role", ""), *classes, ""])
    return bool(
        "hidden" in attributes
        or (_ON_DEMAND_NAME(names) and not _SHOWN_ON_WIDE_SCREENS(names))
        or _HIDING_STYLE(attributes.get("style", ""))
    )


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
