"""An outline is what a page shows, in the form in which it is stored and compared.

The first line has the page's flags, a tab and its `<base>`. Each further line is a block of text:
its path in the page's tree, a tab and the text. A path has one step for each enclosing element:
a letter for the tag, a letter for its role, two signs for its id or class, and a digit for its
rank among its like. The four kinds of character differ, so `ASIDE in path` finds a role.

Within the text, LINK, IMAGE and FIELD start a word that is not shown: an address, or a form
field with what it holds. A link's text runs up to LINK_END.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

OUTLINE_VERSION = 2
STEP = 5  # The characters of one step.

LINK, IMAGE, LINK_END, FIELD = "\x01\x02\x03\x04"
LINE_BREAK, INDENT = "\x05\x06"  # In preformatted text. A line of code or text can be indented.
MARKERS = re.compile("[\x01-\x06]")
PASSWORD, TEXT_FIELD, TEXT_AREA, VALUE = (FIELD + name for name in ("pass", "line", "area", "="))
SCRIPTED, MOUNTED = "s", "m"  # Flags: it has scripts, and an empty element for them to draw in.

MAIN, ARTICLE, NAVIGATION, BREADCRUMBS, HEADER_OR_FOOTER, ASIDE, FORM, NOTICE = "MANBHSFW"
ON_DEMAND = "D"  # The role of what is not shown at first: a dialog, a drop-down, a hidden tab.
AROUND_THE_CONTENT = re.compile(f"[{NAVIGATION}{BREADCRUMBS}{HEADER_OR_FOOTER}{ASIDE}]")
TAG_LETTERS = {
    **{f"h{level}": letter for level, letter in enumerate("abcdef", 1)},
    **dict.fromkeys(("nav", "aside", "header", "footer"), "g"),
    "p": "p",
    "ul": "u",
    "ol": "o",
    "li": "l",
    "blockquote": "q",
    "pre": "r",
    "table": "t",
    "tr": "w",
    "td": "x",
    "th": "x",
    "textarea": "y",
    "noscript": "n",
}

HIDDEN_WORD = re.compile(f"[{LINK}{IMAGE}{FIELD}][^ \n]*+ ?")
_HIDDEN_ADDRESS = re.compile(f"{LINK}[^ \n]*+ ?")  # One marker is found faster than any of three.
WHOLE_LINK = re.compile(f"{LINK}([^ ]*+) ([^{LINK_END}]*+){LINK_END}")
_SIGNS = "!#$%&()*+,-/:;<=>?@[]^_{|}~"
_WITHOUT_RANKS = str.maketrans("", "", "0123456789")


class Line(NamedTuple):
    path: str
    text: str


class Outline(NamedTuple):
    flags: str
    base: str
    blocks: list[Line]


def parse_outline(outline: str) -> Outline:
    head, *lines = outline.split("\n")
    flags, _, base = head.partition("\t")
    return Outline(flags, base, [Line._make(line.split("\t", 1)) for line in lines])


@lru_cache(maxsize=20_000)
def step_of(tag: str, name: str = "", role: str = "") -> str:
    """Return a step without its rank."""
    first, second = divmod(crc32(f"{tag} {name}".encode()) % len(_SIGNS) ** 2, len(_SIGNS))
    return TAG_LETTERS.get(tag, "z") + (role or ".") + _SIGNS[first] + _SIGNS[second]


@lru_cache(maxsize=20_000)
def without_ranks(path: str) -> str:
    """It is equal for the items of a list, and for one spot of a template on any page."""
    return path.translate(_WITHOUT_RANKS)


def outermost(letter: str, path: str) -> str:
    """Return the path of the outermost element with that tag or role, or "" if there is none."""
    return path[: (path.find(letter) // STEP + 1) * STEP]


def innermost(letter: str, path: str) -> str:
    return path[: (path.rfind(letter) // STEP + 1) * STEP]


def visible_text(text: str) -> str:
    if IMAGE in text or FIELD in text:
        text = HIDDEN_WORD.sub("", text)
    elif LINK in text:
        text = _HIDDEN_ADDRESS.sub("", text)
    elif text.isprintable():
        return text
    text = text.replace(LINK_END, "")
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(MARKERS.sub(" ", text).split())


def indented(line: str) -> str:
    """Return it with single spaces, and its indentation, which can change what code means."""
    if not (text := " ".join(line.split())):
        return ""
    return INDENT * len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4)) + text


def outline_of_text(text: str) -> str:
    """Return the outline of a plain text, in which each line is a paragraph."""
    lines = filter(None, map(indented, MARKERS.sub("", text).splitlines()))
    return "\t" + "".join(f"\n{step_of('p')}{n % 10}\t{line}" for n, line in enumerate(lines))


def from_version_1(outline: str) -> str:
    """Version 1 has a digest for each path, and does not show where a link's text ends."""
    flags, *lines = outline.split("\n")
    blocks = []
    for place, _, text in (line.partition("\t") for line in lines):
        step = step_of("div", place, HEADER_OR_FOOTER if place.startswith("f") else "")
        text = re.sub(f"[{LINK_END}-{INDENT}]", "", text)
        blocks.append(f"{step}0\t" + re.sub(f"({LINK}[^ ]*) ?", rf"\1 {LINK_END}", text))
    return "\n".join([f"{flags}\t", *blocks]) if outline else ""
