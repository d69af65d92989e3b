"""Tells, in one pass over its tags, whether a page is safe to build a tree of.

An HTML5 parser takes quadratic time, or memory, on deep nesting, on formatting that is never
closed, and on thousands of attributes or options. It cannot be interrupted once it runs.
"""

import re
from collections import Counter
from collections.abc import Callable

from filters.caches import Memo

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
# TOKEN is slow, and is needed only where one of these matches. Elsewhere a tag ends at its first >.
_NO_PLAIN_TAG = re.compile(rf"<(?=[!?]|/(?![a-zA-Z])|(?i:{_UNSEEN}))", re.ASCII)
_QUOTED_BRACKET = re.compile(r"""=(?=\s*+(?:"[^">]*+>|'[^'>]*+>))""", re.ASCII)
_PLAIN_TAG = re.compile("<(/?[a-zA-Z][^>]*+)")
_NAME = re.compile(r"/?[^\s/>]++", re.ASCII)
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
_DRAWN = _names("path use circle rect line polygon stop")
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
_MOST_AT_ONCE = 100_000  # Characters. All the tags of a huge page would fill memory.
_REWRITTEN, _TOO_MANY_ATTRIBUTES = "!", "?"  # They stand among the names of a page's tags.


def parsable(page: str, rewrite: Callable[[str, str], str] | None = None) -> str | None:
    """Return the page less its scripts, styles and comments, or None if it would cost too much.

    `rewrite` takes the name and markup of each element that is left out, and returns flat markup
    to put in its place.
    """
    kept: list[str] = []
    names: list[str] = []
    name_of = _names_of_tags.__getitem__
    start = read = 0  # How far the page is in `kept`, and in `names`.
    for place in _places_for_tokens(page):
        if place < read:
            continue
        plain_end = max(page.rfind(">", read, place) + 1, read)
        names += map(name_of, _PLAIN_TAG.findall(page, read, plain_end))
        if not (token := TOKEN.search(page, plain_end)):
            read = len(page)
            break
        read = token.end()
        if token["name"]:
            names.append(name_of(page[token.start() + 1 : token.end("attributes")]))
        else:
            # The parser must not find tags in what was skipped here, nor join the two sides.
            kept += page[start : token.start()], "<!>"
            if token["unseen"] and rewrite:
                kept.append(rewrite(token["unseen"].lower(), token[0]))
                names.append(_REWRITTEN)
            start = read
    names += map(name_of, _PLAIN_TAG.findall(page, read))
    return "".join(kept) + page[start:] if _is_affordable(names) else None


def _places_for_tokens(page: str) -> list[int]:
    patterns = _NO_PLAIN_TAG, _QUOTED_BRACKET
    needed = [found.start() for pattern in patterns for found in pattern.finditer(page)]
    return sorted([*needed, *range(_MOST_AT_ONCE, len(page), _MOST_AT_ONCE)])


def _name_of(tag: str) -> str:
    """An end tag's name starts with a slash, and that of a shape that closes itself ends in one."""
    found = _NAME.match(tag)
    assert found
    name, attributes = found[0].lower(), tag[found.end() :]
    if len(attributes) > 2 * _MAX_ATTRIBUTES and _has_too_many(attributes):
        return _TOO_MANY_ATTRIBUTES
    return f"{name}/" if name in _DRAWN and attributes.endswith("/") else name


_names_of_tags = Memo(_name_of)


def _is_affordable(names: list[str]) -> bool:
    counts = Counter(names)
    if counts[_TOO_MANY_ATTRIBUTES] or any(counts[name] > most for name, most in _MOST.items()):
        return False
    starts = [name for name in counts if name[0] not in ("/", _REWRITTEN)]
    if len({name.rstrip("/") for name in starts}) > _MAX_NAMES:
        return False
    # Most pages would pass even if they closed nothing.
    depth = sum(counts[name] for name in starts if name not in _VOID)
    unclosed = sum(counts[name] for name in starts if name in _FORMATTING)
    work = len(names) * (_WORK_OF_AN_ELEMENT * (1 + unclosed) + depth)
    return (depth <= _MAX_DEPTH and work <= _MAX_WORK) or _nests_affordably(names)


def _nests_affordably(names: list[str]) -> bool:
    stack: list[str] = []
    work = unclosed = 0
    for name in names:
        if name[0] == "/":
            name = name[1:]
            if stack and stack[-1] == name:
                stack.pop()
                unclosed -= name in _FORMATTING
            elif _close(name, stack):
                unclosed -= name in _FORMATTING
        else:
            while name in CLOSES and stack and stack[-1] in CLOSES[name]:
                stack.pop()
            if name[-1] == "/":  # Only in a drawing does `<name/>` close itself.
                stack += [] if "svg" in stack else [name[:-1]]
            elif name not in _VOID and name != _REWRITTEN:
                stack.append(name)
                unclosed += name in _FORMATTING
            # Unclosed formatting is copied into every block that follows.
            work += _WORK_OF_AN_ELEMENT * (1 + unclosed)
        work += len(stack)
        if work > _MAX_WORK or len(stack) > _MAX_DEPTH:
            return False
    return True


def _has_too_many(attributes: str) -> bool:
    return _ATTRIBUTE.subn("", attributes, _MAX_ATTRIBUTES)[1] == _MAX_ATTRIBUTES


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
