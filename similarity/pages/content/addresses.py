"""Spells a page's addresses so that they do not depend on the URL at which it was fetched."""

import re
from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple, cast
from urllib.parse import quote, unquote, unquote_plus

from ada_url import join_url

from filters.caches import Memo, per_text
from filters.outlines import IMAGE, LINK, LINK_END
from filters.tokens import TOKEN
from similarity.pages.content.blocks import ADDRESS, Block, link_targets
from similarity.pages.forms import is_tracking, origin_of, tokens_in
from similarity.pages.visits import Visit

OWN_URL = "@"
# Of a word, which is a marker and an address.
_HAS_RELATIVE_ADDRESS = re.compile(r".(?![A-Za-z][A-Za-z0-9+.-]*:)[^/?]").match
_SPELLED_OUT_LINK = re.compile(rf"({LINK}[^ ]*) https?://[^ {LINK_END}]*(?= ?{LINK_END})")
LINK_ADDRESS = re.compile(f"{LINK}([^ ]+)")
_AROUND_ADDRESSES = re.compile(f"({ADDRESS.pattern})").split
_AROUND_LINKS = re.compile(f"({LINK}[^ ]*)").split  # Much faster, for a line with no image.
_SEPARATOR = re.compile("[?&;]")


class ResolvedOutline(NamedTuple):
    flags: str
    blocks: list[Block]
    characters: int


def resolved_outline(page: Visit, outline: str) -> ResolvedOutline:
    """An address on the page's own site becomes a path. Trackers and session ids are left out."""
    if " http" in outline:
        outline = _SPELLED_OUT_LINK.sub(rf"\1 {OWN_URL}", outline)
    base = base_url(page, outline)
    resolver = _resolver(origin_of(page.url_without_tracking).partition("//")[2])
    head, *lines = without_url(outline, page.url).split("\n")
    blocks = resolver.blocks(lines, base)
    if known := {t for t in tokens_in(page.canonical) if t not in page.url_without_tracking}:
        blocks = [block.with_text(without_tokens(block.text, known)) for block in blocks]
    return ResolvedOutline(head.partition("\t")[0], blocks, len(outline))


class _Resolver:
    """Makes one block of a line for a whole site, or for a folder if an address is relative."""

    def __init__(self, host: str) -> None:
        own_origin = re.compile(rf"(?:https?:)?//(?:www\.)?{re.escape(host)}(?:/|\Z)")
        respelled = per_text(partial(_respelled, own_origin))
        self._block = Memo(partial(_block_anywhere, respelled)).__getitem__
        self._block_in = per_text(partial(_block_in_folder, respelled))

    def blocks(self, lines: list[str], base: str) -> list[Block]:
        blocks = [*map(self._block, lines)]
        if all(blocks):
            return cast(list[Block], blocks)
        folder = _joined(base, ".")
        return [
            block or self._block_in(f"{folder}\n{line}")
            for line, block in zip(lines, blocks, strict=True)
        ]


_resolver = lru_cache(maxsize=2)(_Resolver)


def _block_anywhere(respelled: Callable[[str], str], line: str) -> Block | None:
    """Return None if it has a relative address."""
    path, _, text = line.partition("\t")
    if LINK in text or IMAGE in text:
        pieces = (_AROUND_ADDRESSES if IMAGE in text else _AROUND_LINKS)(text)
        if any(map(_HAS_RELATIVE_ADDRESS, words := pieces[1::2])):
            return None
        pieces[1::2] = map(respelled, words)
        text = "".join(pieces)
    return Block(path, text)


def _block_in_folder(respelled: Callable[[str], str], folder_and_line: str) -> Block:
    folder, _, line = folder_and_line.rpartition("\n")
    path, _, text = line.partition("\t")
    pieces = _AROUND_ADDRESSES(text)
    pieces[1::2] = [respelled(_in_folder(folder, word)) for word in pieces[1::2]]
    return Block(path, "".join(pieces))


@lru_cache(maxsize=50_000)
def _in_folder(folder: str, word: str) -> str:
    return word[0] + _joined(folder, word[1:]) if _HAS_RELATIVE_ADDRESS(word) else word


def _respelled(own_origin: re.Pattern[str], word: str) -> str:
    marker, address = word[0], word[1:]
    if origin := own_origin.match(address):
        address = "/" + address[origin.end() :]
    path, *pairs = _SEPARATOR.split(address)
    return marker + with_pairs(path, [pair for pair in pairs if pair and not is_tracking(pair)])


def base_url(page: Visit, outline: str) -> str:
    base = outline[: outline.find("\n")].partition("\t")[2] if "\n" in outline else ""
    return _joined(page.url, base) if base else page.url


def _joined(base: str, address: str) -> str:
    try:
        return str(join_url(base, address))
    except ValueError:
        return address


def without_url(text: str, url: str) -> str:
    """Put OWN_URL wherever the text names the URL."""
    for spelling in _spellings(url) if "http" in text else ():
        if spelling in text:
            text = _without_spelling(text, spelling)
    return text


@lru_cache(maxsize=100)
def _spellings(url: str) -> list[str]:
    return [*dict.fromkeys([quote(url, safe=""), url, unquote(url)])]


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
    if "%" not in address and "+" not in address:
        return path, tuple(sorted(filter(None, pairs)))
    return unquote(path), tuple(sorted(unquote_plus(pair) for pair in pairs if pair))


def own_address(page: Visit) -> tuple[str, tuple[str, ...]]:
    return _address_of(page.canonical)


@lru_cache(maxsize=1000)
def _address_of(canonical: str) -> tuple[str, tuple[str, ...]]:
    return split_address(canonical[len(origin_of(canonical)) :])


def value_of(pair: str) -> str:
    return pair.partition("=")[2]


def session_tokens(template: list[Block]) -> set[str]:
    """Return the tokens that most of the template's links within the site carry."""
    if not any(map(_tokens_in_link, targets := link_targets(template))):
        return set()
    links = {link for link in targets if link.startswith(("/", "?"))}
    counts = Counter(token for link in links for token in {*_tokens_in_link(link)})
    return {token for token, count in counts.items() if count > 1 and 2 * count > len(links)}


_tokens_in_link = per_text(TOKEN.findall)


def without_tokens(text: str, tokens: set[str]) -> str:
    """Take the parameters and folders that hold them out of the links. Images keep theirs."""

    def stripped(found: re.Match[str]) -> str:
        path, *pairs = _SEPARATOR.split(found[1])
        folders, kept = (
            [part for part in parts if not any(token in part for token in tokens)]
            for parts in (path.split("/"), pairs)
        )
        return LINK + with_pairs("/".join(folders), kept)

    return LINK_ADDRESS.sub(stripped, text) if any(token in text for token in tokens) else text
