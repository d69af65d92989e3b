"""Which URLs of a clean list belong in a sitemap, and how they are spelled there."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote

from ada_url import normalize_url

from dedupsite.writers.tables import Page
from filters import canonical_url
from filters.messages import gettext_noop
from filters.responses import REDIRECT_STATUSES, Response
from filters.rules import Rules
from similarity.pages import kinds
from similarity.pages.redirects import target_of

MAX_URL_LENGTH = 2047  # sitemaps.org asks for less than 2,048 characters.
_NO_RULES = Rules()
_RESOURCE = gettext_noop("a resource, such as a style sheet or a feed")
_BY_KIND = {
    kinds.WALL: gettext_noop("a wall in the page's place"),
    kinds.MISSING: gettext_noop("a missing page"),
    kinds.RESOURCE: _RESOURCE,
}
# It counts only where no response gives a type. Documents, such as PDF files, are pages.
_RESOURCE_PATH = re.compile(
    r"(?i)(?:\.(?:css|[mc]?js|map|wasm|json|xml|rss|atom|a?png|jpe?g|gif|webp|avif|bmp|ico|svgz?"
    r"|tiff?|woff2?|[ot]tf|eot|mp[34]|m4[av]|og[agv]|wav|avi|mov|webm|zip|rar|7z|t?gz|bz2|xz|tar)"
    r"|/(?:feed|rss|atom)/?|^/robots\.txt)\Z"
)
# What browsers leave bare, but RFC 3986 does not allow after the host.
_NOT_IN_A_URI = re.compile(r"[^\w\-.~!$&'()*+,;=:@/?%]|%(?![0-9A-Fa-f]{2})", re.ASCII)


class Indexable(NamedTuple):
    by_origin: dict[str, list[str]]  # In the list's order, by scheme, host and port.
    left_out: Counter[str]  # By reason.
    is_checked: bool  # If not, the list has no status at all, and is taken at its word.


def indexable_urls(pages: Iterable[Page]) -> Indexable:
    """Where any URL has a status, those without one are left out: they may not exist."""
    fetched: dict[str, None] = {}
    unfetched: dict[str, None] = {}
    left_out, is_checked = Counter[str](), False
    for page in pages:
        response = page.response or Response()
        is_checked = is_checked or response.status is not None
        url, own = _location(page.url), unfetched if response.status is None else fetched
        if reason := _fault_of_url(url, page) or _fault_of_page(url, page, response):
            left_out[reason] += 1
        elif url in own:
            left_out[gettext_noop("another URL with a fragment added")] += 1
        else:
            own[url] = None
    if is_checked and unfetched:
        left_out[gettext_noop("not fetched")] += len(unfetched)
    by_origin = defaultdict[str, list[str]](list)
    for url in fetched if is_checked else unfetched:
        by_origin[_split(url)[0]].append(url)
    return Indexable(by_origin, left_out, is_checked)


def _location(url: str) -> str:
    """Return it in ASCII, with no fragment."""
    origin, rest = _split(normalize_url(url).partition("#")[0])
    return origin + _NOT_IN_A_URI.sub(lambda found: quote(found[0]), rest)


def _split(url: str) -> tuple[str, str]:
    end = url.index("/", url.index("//") + 2)
    return url[:end], url[end:]


def _fault_of_url(url: str, page: Page) -> str:
    if page.is_request or not url.startswith(("https://", "http://")):
        return gettext_noop("not a GET request over HTTP")
    if "@" in _split(url)[0]:
        return gettext_noop("a user name or password in the URL")
    return gettext_noop("2,048 characters or more") if len(url) > MAX_URL_LENGTH else ""


def _fault_of_page(url: str, page: Page, response: Response) -> str:
    if response.status in REDIRECT_STATUSES or (response.redirect and response.succeeded):
        return gettext_noop("a redirect")
    if page.kind in _BY_KIND:
        return _BY_KIND[page.kind]
    if response.status not in (200, None):
        return gettext_noop("a status other than 200")
    if not response.type and _RESOURCE_PATH.search(_split(url)[1].partition("?")[0]):
        return _RESOURCE
    if response.noindex:
        return gettext_noop("marked noindex")
    # No rule applies, since a search engine knows none of them.
    declared = response.canonical and target_of(page.url, response.canonical, _NO_RULES)
    if declared and canonical_url(_location(declared)) != canonical_url(url):
        return gettext_noop("a canonical link to another URL")
    return ""
