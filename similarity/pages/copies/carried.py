"""Takes out of two pages what their URLs put there, as links that carry a parameter along."""

import re

from filters.outlines import LINK, LINK_END
from similarity.pages.content.addresses import (
    LINK_ADDRESS,
    own_address,
    split_address,
    with_pairs,
    without_url,
)
from similarity.pages.content.blocks import Block
from similarity.pages.content.main_content import MainContent
from similarity.pages.forms import asks_for_a_view
from similarity.pages.visits import Visit

_BRACKETED_LINK = re.compile(rf" ?\[ ?{LINK}([^ ]+) [^{LINK_END}]*{LINK_END} ?\]")
_SCRIPT_NAME = re.compile(r"\A/index\.(?:php|cgi|pl|py)(?=/)")
_ORIGIN = re.compile(r"\Ahttps?://[^/]*")


def parameter_names(page: Visit) -> set[str]:
    return {pair.partition("=")[0] for pair in own_address(page)[1]}


def differing_pairs(a: Visit, b: Visit) -> set[str]:
    """Return the `name=value` pairs that only one of the URLs has."""
    return {*own_address(a)[1]} ^ {*own_address(b)[1]}


def comparable_blocks(
    a: MainContent, b: MainContent, anywhere: bool = False
) -> tuple[list[Block], list[Block]]:
    """Unless `anywhere`, a page's id stays in a link to another path, as to its own file."""
    addresses = [own_address(content.visit) for content in (a, b)]
    paths, carried = {path for path, _ in addresses}, {*addresses[0][1], *addresses[1][1]}
    optional = parameter_names(a.visit) ^ parameter_names(b.visit)  # No id is among these.

    def is_carried(pair: str, is_own: bool) -> bool:
        name, _, value = pair.partition("=")
        if pair in carried:
            return anywhere or is_own or name in optional or "/" in value
        return "/" in value and split_address(_ORIGIN.sub("", value))[0] in paths

    def plain_address(found: re.Match[str]) -> str:
        path, pairs = split_address(found[1])
        is_own = not path or path in paths
        path = "" if is_own else _SCRIPT_NAME.sub("", path)
        if not pairs:
            return LINK + path
        return LINK + with_pairs(path, [pair for pair in pairs if not is_carried(pair, is_own)])

    def plain(text: str) -> str:
        if "http" in text:
            text = without_url(without_url(text, a.visit.url), b.visit.url)
        if "[" in text:
            text = _BRACKETED_LINK.sub(_without_edit_link, text)
        return LINK_ADDRESS.sub(plain_address, text) if LINK in text else text

    def blocks_of(own: MainContent, other: MainContent) -> list[Block]:
        shared, template = {*other.texts}, {block.text for block in other.template}
        before, after = (
            [block for block in outside if block.text in shared or block.text not in template]
            for outside in (own.before, own.after)
        )
        blocks = [*before, *own.main, *after]
        return [x if x.text in shared else x.with_text(plain(x.text)) for x in blocks]

    return blocks_of(a, b), blocks_of(b, a)


def _without_edit_link(found: re.Match[str]) -> str:
    """Wikis put one after each heading, and leave it out of a print view."""
    return "" if any(map(asks_for_a_view, split_address(found[1])[1])) else found[0]
