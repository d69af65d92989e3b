"""Reads a page's markup into its outline, in one pass and without building a tree."""

import html
import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from dedupsite.readers.fields.html_tags import ATTRIBUTES, BLOCKS, CLOSES
from filters.responses import BODY, FRAME, IMAGE, LINK, MOUNTED, SCRIPTED

_MEDIA = frozenset(["img", "iframe", "embed", "video", "audio", "source", "object", "frame"])
_OTHERS = frozenset(["a", "link", "meta", "input", "option", "br", "hr"])
_BLOCKS = BLOCKS - {"noscript"}
_FRAME_TAGS = frozenset(["nav", "aside", "header", "footer"])
# Their number varies with the content, so their rank among their like is no part of a place.
_REPEATED = frozenset(["p", "li", "dd", "dt", "pre", "h1", "h2", "h3", "h4", "h5", "h6"])
_UNSEEN = re.compile(
    rf"<(?:(script|style|title|noscript|template)(?=[\s/>]){ATTRIBUTES}"
    r"(?:(?<=/)>|>?(.*?)(?:</\1(?=[\s/>])[^>]*+>?|\Z))|!--.*?(?:-->|\Z))",
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(rf"<(/?[a-zA-Z!?][^\s/>]*+)({ATTRIBUTES})>?", re.ASCII)
# Taking the commonest of the tags that mean nothing out first saves a third of the time.
_INLINE = re.compile(
    r"""<(?:/a|/?(?:span|code|em|strong|b|i)(?: (?:[^<>("']++|"[^<>("]*+")*+)?)>"""
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)|'([^']*+)|(\S*+))["']?)?""")
_HREF = re.compile(r"""(?i)\shref\s*+=\s*+["']?([^"'\s#]*+)""")
_NAME = re.compile(r"""(?i)\s(?:class|id)\s*+=\s*+["']?\s*+([^"'\s\d]*+)""")
_BACKGROUND = re.compile(r"""url\(\s*+(?:&quot;|["'])?([^"')\s]{1,2000})""")
_MOUNT = re.compile(
    r"""(?i)<(?:\w+\s[^<>]{0,200}?id=["']?(?:root|app|__next|__nuxt|___gatsby)\b[^<>]{0,200}"""
    r"|app-root)>[^<]{0,60}</"
)
_ENTITY = re.compile(r"&#?\w{1,32};")
_REFRESH = re.compile(r"""(?i)\s*[01]\s*[;,]\s*url\s*=\s*["']?([^"']+)""")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_DEEPEST = 200


class Markup(NamedTuple):
    outline: str
    title: str
    canonical: str
    refresh: str  # Where the page sends its reader at once.
    noindex: bool


def read_markup(page: str) -> Markup:
    """The page must hold no lone surrogate. Nothing that it refers to is loaded."""
    pieces = _UNSEEN.split(page.replace(LINK, "").replace(IMAGE, ""))
    unseen = [name and name.lower() for name in pieces[1::3]]
    title = pieces[3 * unseen.index("title") + 2] or "" if "title" in unseen else ""
    page = "".join(pieces[::3])
    flags = SCRIPTED + MOUNTED * bool(_MOUNT.search(page)) if "script" in unseen else ""
    lines, heads = _blocks(page)
    tags = [_attributes(attributes) for attributes in heads]
    canonicals = {
        t.get("href", "") for t in tags if "canonical" in t.get("rel", "").lower().split()
    }
    metas = {t.get("name", t.get("http-equiv", "")).lower(): t.get("content", "") for t in tags}
    refresh = _REFRESH.match(metas.get("refresh", ""))
    return Markup(
        "\n".join([flags, *lines]),
        _plain(title),
        canonicals.pop().strip() if len(canonicals) == 1 else "",
        refresh[1].strip() if refresh else "",
        "noindex" in metas.get("robots", "").lower(),
    )


def _blocks(page: str) -> tuple[list[str], list[str]]:
    """Return the outline's lines, and the attributes of the `link` and `meta` tags."""
    pieces, lines, heads = _TAG.split(_INLINE.sub("", page)), [], []
    names: list[str] = []
    outer: list[tuple[str, dict[str, int]]] = []
    place, children, run = _place(BODY, "", 0), dict[str, int](), pieces[0]
    for name, attributes, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        name = _ROLES.get(name) or _ROLES.get(name.lower(), "")
        if "url(" in attributes:
            run += "".join(f" {IMAGE}{found} " for found in _BACKGROUND.findall(attributes))
        if not name:
            run += text
        elif name == "a":
            link = _HREF.search(attributes)
            run += f"{LINK}{link[1]} {text}" if link and link[1] else text
        elif name in _MEDIA or name in _OTHERS:
            if name in ("link", "meta"):
                heads.append(attributes)
            run += _inline(name, attributes) + text
        else:
            if run and not run.isspace() and (words := _plain(run)):
                lines.append(place + words)
            run = text
            if name[0] == "/":
                if name[1:] in names:
                    while names.pop() != name[1:]:
                        outer.pop()
                    place, children = outer.pop()
                continue
            while name in CLOSES and names and names[-1] in CLOSES[name]:
                names.pop()
                place, children = outer.pop()
            if len(names) < _DEEPEST:
                kind = (
                    name + found[1] if attributes and (found := _NAME.search(attributes)) else name
                )
                rank = 0 if name in _REPEATED else children.get(kind, 0)
                children[kind] = rank + 1
                names.append(name)
                outer.append((place, children))
                if name in _FRAME_TAGS and "main" not in names and "article" not in names:
                    place = FRAME + place[1:]
                place, children = _place(place, kind, rank), {}
    if words := _plain(run):
        lines.append(place + words)
    return lines, heads


_ROLES = {name: name for name in (*_BLOCKS, *_MEDIA, *_OTHERS, *(f"/{n}" for n in _BLOCKS))}


@lru_cache(maxsize=65536)
def _place(parent: str, kind: str, rank: int) -> str:
    """It has no digit, so that masking a line's numbers leaves its place alone."""
    return parent[0] + f"{crc32(f'{parent} {kind} {rank}'.encode()):08x}\t".translate(_LETTERS)


def _inline(name: str, attributes: str) -> str:
    """Return what a person sees of a tag: its picture, or the state of a form's control."""
    if name in _MEDIA:
        own = _attributes(attributes).items()
        wanted = (value for key, value in own if "src" in key or key in ("data", "data-original"))
        return "".join(f" {IMAGE}{word} " for value in wanted for word in value.split()[:1])
    if name in ("input", "option"):
        found = _attributes(attributes)
        if "checked" in found or "selected" in found:
            return f" [{found.get('value', '')}] "
    return " "


def _attributes(text: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(text)
    return {name.lower(): _unescaped("".join(values)) for name, *values in reversed(found)}


def _unescaped(text: str) -> str:
    """As in an attribute, where `&copy=1` is no sign."""
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def _plain(text: str) -> str:
    text = _unescaped(text)
    return " ".join(text.split()) if "  " in text or not text.isprintable() else text.strip()
