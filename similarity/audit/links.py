"""The URLs that pages refer to, whether or not they were crawled."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ada_url import join_url

from filters.outlines import IMAGE, LINK
from filters.urls.canonical import host_of
from similarity.analysis.sites import Source, site_of
from similarity.pages.visits import Visit

_ADDRESS = re.compile(f"[{LINK}{IMAGE}][^ \n]++")
_SAME_ON_EVERY_PAGE = ("/", "http://", "https://")


def links_of(source: Source, pages: Iterable[Visit]) -> dict[str, bool]:
    """Return each URL that they link to or embed, and whether it is embedded, as an image is."""
    by_site = defaultdict[str, list[Visit]](list)
    for page in pages:
        if page.outline:
            by_site[site_of(host_of(page.canonical))].append(page)
    links: dict[str, bool] = {}
    for site in source.sites() if by_site else ():
        own = by_site[site.name]
        for url, is_embedded in resolved_links(own, site.load(page.outline for page in own)):
            links[url] = is_embedded or links.get(url, False)
    return links


def resolved_links(pages: list[Visit], outlines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """The template's links are on every page, and are resolved only once."""
    seen = defaultdict[str, set[str]](set)
    for page, outline in zip(pages, outlines, strict=True):
        base = _joined(page.url, outline.partition("\n")[0].partition("\t")[2]) or page.url
        resolved = seen[_joined(base, "/")]
        for word in set(_ADDRESS.findall(outline)) - resolved:
            if word.startswith(_SAME_ON_EVERY_PAGE, 1):
                resolved.add(word)
            if url := _joined(base, word[1:]):
                yield url, word[0] == IMAGE


def _joined(base: str, address: str) -> str:
    with suppress(ValueError):
        if (url := str(join_url(base, address))).startswith(("http://", "https://")):
            return url
    return ""
