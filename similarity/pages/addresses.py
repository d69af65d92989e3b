"""Spells a page's addresses so that they do not depend on the URL at which it was fetched."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from urllib.parse import quote, unquote, unquote_plus

from ada_url import join_url

from filters.caches import per_text
from filters.outlines import IMAGE, LINK, LINK_END, Block, Outline, parse_outline
from filters.tokens import TOKEN
from similarity.pages.blocks import ADDRESS, link_targets
from similarity.pages.forms import is_tracking, origin_of, tokens_in
from similarity.pages.visits import Visit

OWN_URL = "@"
_IS_RELATIVE = re.compile(r"(?![A-Za-z][A-Za-z0-9+.-]*:)[^/?]").match
_SPELLED_OUT_LINK = re.compile(rf"({LINK}[^ ]*) https?://[^ {LINK_END}]*(?= ?{LINK_END})")
LINK_ADDRESS = re.compile(f"(?<={LINK})[^ ]+")
_SEPARATOR = re.compile("[?&;]")


def resolved_outline(page: Visit, outline: str) -> Outline:
    """An address on the page's own site becomes a path. Trackers and session ids are left out."""
    if " http" in outline:
        outline = _SPELLED_OUT_LINK.sub(rf"\1 {OWN_URL}", outline)
    folder = _joined(base_url(page, outline), ".")
    host = origin_of(page.url_without_tracking).partition("//")[2]
    outline = without_url(outline, page.url)
    if known := {t for t in tokens_in(page.canonical) if t not in page.url_without_tracking}:
        return parse_outline(without_tokens(_with_resolved(outline, folder, host), known))
    head, *lines = outline.split("\n")
    flags, _, base = head.partition("\t")
    shared = map(_shared_blocks(host), lines)
    blocks = [
        block or Block._make(_with_resolved(line, folder, host).split("\t", 1))
        for line, block in zip(lines, shared, strict=True)
    ]
    return Outline(flags, base, blocks)


@lru_cache(maxsize=2)
def _shared_blocks(host: str) -> Callable[[str], Block | None]:
    """A line with no relative address is the same block on each of the site's pages."""

    def block_of(line: str) -> Block | None:
        if any(_IS_RELATIVE(word, 1) for word in ADDRESS.findall(line)):
            return None
        return Block._make(_with_resolved(line, "", host).split("\t", 1))

    return per_text(block_of)


def _with_resolved(text: str, folder: str, host: str) -> str:
    return ADDRESS.sub(lambda word: _resolved(word[0], folder, host), text)


def base_url(page: Visit, outline: str) -> str:
    base = outline[: outline.find("\n")].partition("\t")[2] if "\n" in outline else ""
    return _joined(page.url, base) if base else page.url


@lru_cache(maxsize=50_000)
def _resolved(word: str, folder: str, host: str) -> str:
    marker, address = word[0], word[1:]
    if _IS_RELATIVE(address):
        address = _joined(folder, address)
    if origin := _own_origin(host).match(address):
        address = "/" + address[origin.end() :]
    path, *pairs = _SEPARATOR.split(address)
    return marker + with_pairs(path, [pair for pair in pairs if pair and not is_tracking(pair)])


def _joined(base: str, address: str) -> str:
    try:
        return str(join_url(base, address))
    except ValueError:
        return address


@lru_cache(maxsize=100)
def _own_origin(host: str) -> re.Pattern[str]:
    return re.compile(rf"(?:https?:)?//(?:www\.)?{re.escape(host)}(?:/|\Z)")


def without_url(text: str, url: str) -> str:
    """Put OWN_URL wherever the text names the URL."""
    for spelling in (quote(url, safe=""), url, unquote(url)) if "http" in text else ():
        if spelling in text:
            text = _without_spelling(text, spelling)
    return text


def _without_spelling(outline: str, url: str) -> str:
    """Where the URL is a link's whole address, another copy of the page may have it too."""
    pieces = outline.split(url)
    joined = [pieces[0]]
    for before, after in pairwise(pieces):
        whole = after[:1] in ("", " ", "\n", ",", ".", ")", LINK_END) or (
            after[0] == "&" and before[-1:] == "="
        )
        joined += url if before[-1:] in (LINK, IMAGE, "\t") or not whole else OWN_URL, after
    return "".join(joined)


def with_pairs(path: str, pairs: list[str]) -> str:
    return f"{path}?{'&'.join(pairs)}" if pairs else path


@lru_cache(maxsize=20_000)
def split_address(address: str) -> tuple[str, tuple[str, ...]]:
    """Return its path and its `name=value` pairs, unescaped."""
    path, *pairs = _SEPARATOR.split(address)
    return unquote(path), tuple(sorted(unquote_plus(pair) for pair in pairs if pair))


def own_address(page: Visit) -> tuple[str, tuple[str, ...]]:
    return split_address(page.canonical[len(origin_of(page.canonical)) :])


def value_of(pair: str) -> str:
    return pair.partition("=")[2]


def session_tokens(template: list[Block]) -> set[str]:
    """Return the tokens that most of the template's links within the site carry."""
    links = {link for link in link_targets(template) if link.startswith(("/", "?"))}
    counts = Counter(token for link in links for token in {*_tokens_in_link(link)})
    return {token for token, count in counts.items() if count > 1 and 2 * count > len(links)}


_tokens_in_link = lru_cache(maxsize=20_000)(TOKEN.findall)


def without_tokens(text: str, tokens: set[str]) -> str:
    """Take the parameters and folders that hold them out of the links. Images keep theirs."""

    def stripped(found: re.Match[str]) -> str:
        path, *pairs = _SEPARATOR.split(found[0])
        folders, kept = (
            [part for part in parts if not any(token in part for token in tokens)]
            for parts in (path.split("/"), pairs)
        )
        return with_pairs("/".join(folders), kept)

    return LINK_ADDRESS.sub(stripped, text) if any(token in text for token in tokens) else text
