"""Tells from its tags whether a page is safe to build a tree of.

An HTML5 parser takes quadratic time, or memory, on deep nesting, on formatting that is never
closed, and on thousands of attributes or options. It cannot be interrupted once it runs.
"""

import re
from collections.abc import Callable

from filters.caches import Memo

ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?)?|(?!))*+"""
_UNSEEN = "script|style|title|textarea|select|iframe|noembed|noframes|template|datalist"
# Each branch takes all that it looks at, even where its end is missing, so nothing is read twice.
TOKEN = re.compile(
    rf"<(?:(?P<unseen>{_UNSEEN})(?=[\s/>]){ATTRIBUTES}"
    r"(?:(?<=/)>|(?:[^<]++|<(?!/(?P=unseen)[\s/>])|(?!))*+[^>]*+>?)"
    rf"|(?P<end>/?)(?P<name>[a-z][^\s/>]*+)(?P<attributes>{ATTRIBUTES})>?"
    r"|!(?=--)(?:[^-]++|-(?!-!?>)|(?!))*+[^>]*+>?|[!?/][^>]*+>?)",
    re.ASCII | re.IGNORECASE,
)
_NAME = re.compile(r"/?[^\s/>]++", re.ASCII)
_ATTRIBUTE = re.compile(r"""[^\s/=]++(?:\s*+=\s*+(?:"[^"]*+"?|'[^']*+'?|\S*+))?""", re.ASCII)


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_TABLE_PARTS = _names("table tbody thead tfoot tr td th caption")
BLOCKS = _TABLE_PARTS | _names(
    "address article aside blockquote button center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup li main menu nav noscript ol p "
    "pre section summary ul"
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
_REWRITTEN = "!"  # The name that stands for an element that is left out, and rewritten.

# What a tag does to the open elements. Only in a drawing does `<name/>` close itself.
_OPENS, _ENDS, _STANDS_ALONE, _CLOSES_ITSELF, _HAS_TOO_MANY_ATTRIBUTES = range(5)
_Tag = tuple[int, str]

# A tag's attributes and its end, as nearly all are written. The commonest spellings come first.
_PLAIN_END = (
    r"""(?:>|(?: [a-z-]++="[^"]*+"|\s++[\w:.@-]++(?:="[^"]*+"|='[^']*+'|=[^\s"'=>]++|)|(?!))"""
    rf"{{0,{_MAX_ATTRIBUTES - 1}}}+(?:>|\s*+/?>))"
)
# Text and tags that need no look from TOKEN. It takes a huge page in parts, to spare memory.
_PLAIN = re.compile(
    r"(?:[^<]*+<(?:/[a-zA-Z][a-zA-Z0-9]*+>|(?:a|div|li|span|p|td"
    rf"|(?!(?i:{_UNSEEN}|{'|'.join(_MOST)}))[a-zA-Z][a-zA-Z0-9:-]*+){_PLAIN_END})|(?!)){{0,9999}}+",
    re.ASCII,
)
# The name of each tag. A shape comes with its attributes, which tell whether it closes itself.
_TAG_NAME = re.compile(
    r"<((?:/[a-z]++|a|div|li|span)(?=[ >])"
    rf"|(?i:{'|'.join(_DRAWN)})(?=[\s/]){ATTRIBUTES}|(?:/?[a-zA-Z]|{_REWRITTEN})[^\s/>]*+)"
    rf'(?:>|(?: [a-z-]++="[^"]*+"|(?!))*+(?:>|{ATTRIBUTES}))',
    re.ASCII,
)


def parsable(page: str, rewrite: Callable[[str, str], str] | None = None) -> str | None:
    """Return the page less its scripts, styles and comments, or None if it would cost too much.

    `rewrite` takes the name and markup of each element that is left out, and returns flat markup
    to put in its place.
    """
    kept: list[str] = []
    judged: list[str] = []  # The same, with one tag for each element that is rewritten.
    limited = dict(_MOST)
    start = 0
    while (plain := _PLAIN.match(page, start)) and (token := TOKEN.search(page, plain.end())):
        if token["name"]:
            action, name = _known_tags[page[token.start() + 1 : token.end("attributes")]]
            if action == _OPENS and name in limited:
                limited[name] -= 1
            if action == _HAS_TOO_MANY_ATTRIBUTES or limited.get(name, 0) < 0:
                return None
            kept.append(markup := page[start : token.end()])
            judged.append(markup)
        else:
            # The parser must not find tags in what was skipped here, nor join the two sides.
            kept += (markup := page[start : token.start()]), "<!>"
            judged.append(markup)
            if token["unseen"] and rewrite:
                kept.append(rewrite(token["unseen"].lower(), token[0]))
                judged.append(f"<{_REWRITTEN}>")
        start = token.end()
    judged.append(rest := page[start:])
    safe = "".join([*kept, rest])
    return safe if _is_small(safe) or _is_affordable(_tags_in(judged)) else None


def _is_small(safe: str) -> bool:
    """Say whether it would pass even if each start tag were formatting that is never closed."""
    tags = safe.count("<")
    if tags > 3 * _MAX_DEPTH:  # It hardly would, so the second count is spared.
        return False
    starts = tags - safe.count("</")
    work = starts * (_WORK_OF_AN_ELEMENT * (3 + starts) / 2 + tags)
    return starts <= _MAX_DEPTH and work <= _MAX_WORK


def _tags_in(pieces: list[str]) -> list[_Tag]:
    tags: list[_Tag] = []
    for piece in pieces:
        tags += map(_known_tags.__getitem__, _TAG_NAME.findall(piece))
    return tags


def _read_tag(tag: str) -> _Tag:
    found = _NAME.match(tag)
    assert found
    name, attributes = found[0].lower(), tag[found.end() :]
    if len(attributes) > 2 * _MAX_ATTRIBUTES and _has_too_many(attributes):
        return _HAS_TOO_MANY_ATTRIBUTES, name
    if name[0] == "/":
        return _ENDS, name[1:]
    if name in _DRAWN and attributes.endswith("/"):
        return _CLOSES_ITSELF, name
    return _STANDS_ALONE if name in _VOID or name == _REWRITTEN else _OPENS, name


_known_tags = Memo(_read_tag)


def _is_affordable(tags: list[_Tag]) -> bool:
    stack: list[str] = []
    work, work_of_a_start = 0, _WORK_OF_AN_ELEMENT
    for action, name in tags:
        if action == _ENDS:
            if stack and stack[-1] == name:
                stack.pop()
            elif work > _MAX_WORK:
                return False
            elif not _close(name, stack):
                name = ""
            if name in _FORMATTING:
                work_of_a_start -= _WORK_OF_AN_ELEMENT
            work += len(stack)
            continue
        if name in CLOSES:
            while stack and stack[-1] in CLOSES[name]:
                stack.pop()
        elif name in _FORMATTING:  # While it is open, it is copied into every block that follows.
            work_of_a_start += _WORK_OF_AN_ELEMENT
        if action == _OPENS or (action == _CLOSES_ITSELF and "svg" not in stack):
            stack.append(name)
        work += work_of_a_start + (depth := len(stack))
        if work > _MAX_WORK or depth > _MAX_DEPTH:
            return False
    return work <= _MAX_WORK and not _has_too_many_names(tags)


def _has_too_many_names(tags: list[_Tag]) -> bool:
    if len(tags) <= _MAX_NAMES:
        return False
    return len({name for action, name in set(tags) if action != _ENDS} - {_REWRITTEN}) > _MAX_NAMES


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
