"""Tells, in one pass over its tags, whether a page is safe to build a tree of.

An HTML5 parser takes quadratic time, or memory, on deep nesting, on formatting that is never
closed, and on thousands of attributes or options. It cannot be interrupted once it runs.
"""

import re
from collections.abc import Callable

ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?)*+"""
_UNSEEN = "script|style|title|textarea|select|iframe|noembed|noframes|template|datalist"
# Each branch takes all that it looks at, even where its end is missing, so nothing is read twice.
TOKEN = re.compile(
    rf"<(?:(?P<unseen>{_UNSEEN})(?=[\s/>]){ATTRIBUTES}"
    r"(?:(?<=/)>|.*?(?:</(?P=unseen)(?=[\s/>])[^>]*+>?|\Z))"
    rf"|(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<attributes>{ATTRIBUTES})>?"
    r"|!(?=--).*?(?:--!?>|\Z)|[!?/][^>]*+>?)",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?""", re.ASCII)


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_TABLE_PARTS = _names("table tbody thead tfoot tr td th caption")
BLOCKS = _TABLE_PARTS | _names(
    "address article aside blockquote button center dd details dir div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup li main menu nav noscript ol p pre section "
    "summary ul"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_FORMATTING = _names("b big code em font i nobr s small strike strong tt u")
_BARRIERS = _TABLE_PARTS | _names("applet marquee object foreignobject desc")
# What a start tag closes, where pages leave the end tags out.
CLOSES = {
    **dict.fromkeys(("td", "th"), _names("td th p")),
    **dict.fromkeys(("dd", "dt"), _names("dd dt p")),
    **{name: _names(name) for name in ("p", "a", "option")},
    "li": _names("li p"),
    "tr": _names("tr td th p"),
}
# The attributes of the first two pile up, and the others change how the rest is read.
_MOST = {"html": 20, "body": 20, "option": 2000, "xmp": 0, "plaintext": 0}
_MAX_DEPTH = 400
_MAX_ATTRIBUTES = 200
_MAX_NAMES = 2000
_MAX_WORK = 3_000_000
_WORK_OF_AN_ELEMENT = 15


def parsable(page: str, rewrite: Callable[[str, str], str] | None = None) -> str | None:
    """Return the page less its scripts, styles and comments, or None if it would cost too much.

    `rewrite` takes the name and markup of each element that is left out, and returns flat markup
    to put in its place.
    """
    kept: list[str] = []
    stack: list[str] = []
    counts: dict[str, int] = {}
    start = work = unclosed = 0
    for token in TOKEN.finditer(page):
        unseen, end, name, attributes = token.groups()
        if name is None:
            # The parser must not find tags in what was skipped here, nor join the two sides.
            kept += page[start : token.start()], "<!>"
            if unseen and rewrite:
                kept.append(rewrite(unseen.lower(), token[0]))
                work += _WORK_OF_AN_ELEMENT * (1 + unclosed) + len(stack)
            start = token.end()
            continue
        name = name.lower()
        if len(attributes) > 2 * _MAX_ATTRIBUTES and _has_too_many(attributes):
            return None
        if end:
            if stack and stack[-1] == name:
                stack.pop()
                unclosed -= name in _FORMATTING
            elif _close(name, stack):
                unclosed -= name in _FORMATTING
        else:
            counts[name] = counts.get(name, 0) + 1
            while name in CLOSES and stack and stack[-1] in CLOSES[name]:
                stack.pop()
            if name not in _VOID and not (attributes.endswith("/") and _is_drawn(name, stack)):
                stack.append(name)
                unclosed += name in _FORMATTING
            # Unclosed formatting is copied into every block that follows.
            work += _WORK_OF_AN_ELEMENT * (1 + unclosed)
        work += len(stack)
        if work > _MAX_WORK or len(stack) > _MAX_DEPTH:
            return None
    too_many = any(counts.get(name, 0) > most for name, most in _MOST.items())
    if too_many or len(counts) > _MAX_NAMES or work > _MAX_WORK:
        return None
    return "".join(kept) + page[start:]


def _has_too_many(attributes: str) -> bool:
    return _ATTRIBUTE.subn("", attributes, _MAX_ATTRIBUTES)[1] == _MAX_ATTRIBUTES


def _is_drawn(name: str, stack: list[str]) -> bool:
    """Only in a drawing does `<name/>` close itself."""
    return name in ("path", "use", "circle", "rect", "line", "polygon", "stop") and "svg" in stack


def _close(name: str, stack: list[str]) -> bool:
    """End an element and those left open inside it, unless a parser would ignore the end tag."""
    for at in range(len(stack) - 1, -1, -1):
        inner = stack[at]
        if inner == name:
            del stack[at:]
            return True
        if name in _TABLE_PARTS:
            if inner == "table":
                break
        elif inner in _BARRIERS or (inner in BLOCKS and (name not in BLOCKS or name == "li")):
            break
    return False
