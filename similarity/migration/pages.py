"""A page of either site, and the names by which it can be recognised."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from filters.responses import Response
from filters.urls.canonical import canonical_url, host_of
from similarity.pages.content.titles import site_names, title_parts
from similarity.pages.forms import without_noise
from similarity.texts.characters import normalised

_WORD = re.compile(r"[\u2e80-\u9fff\uac00-\ud7a3]|[^\W_\u2e80-\u9fff\uac00-\ud7a3]+")
_PAGE_EXTENSION = re.compile(r"(?i)\.(?:[sx]?html?|php\d?|aspx?|jspx?|cfm|cgi|do|action)\Z")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Page(NamedTuple):
    url: str  # Its best.
    aliases: Sequence[str] = ()  # Its other addresses, among them those that redirect to it.
    response: Response | None = None
    title: str = ""
    heading: str = ""
    excerpt: str = ""  # The start of its main text.
    kind: str = ""  # Only of a page whose content was read.
    is_answered: bool = True  # False if a wall or a failure stood in its place.
    is_view: bool = False  # It is marked `noindex`, or declares another page as canonical.

    @property
    def file_type(self) -> str:
        """Empty for HTML, and where the crawl does not tell."""
        return self.response.type if self.response and not self.response.is_html else ""

    @property
    def file_digest(self) -> str:
        return self.response.digest if self.response and self.file_type else ""


class Names(NamedTuple):
    """Each is normalised words, with single spaces between them."""

    title: str  # Without the site's name.
    address: str  # The path and the query's values.
    # These are empty if another page of the site has the same, since they then identify none.
    own_title: str
    own_heading: str
    own_slug: str  # The end of the address, if that has more than numbers.


def names_of(pages: Sequence[Page]) -> list[Names]:
    headings = [_words(page.heading) for page in pages]
    titles = [title or heading for title, heading in zip(_titles(pages), headings, strict=True)]
    slugs, addresses = zip(*(_slug_and_address(page.url) for page in pages), strict=True)
    own = (_unless_shared(names, pages) for names in (titles, headings, slugs))
    return [*map(Names, titles, addresses, *own)]


def _unless_shared(names: Sequence[str], pages: Sequence[Page]) -> list[str]:
    """A page's views do not take its name from it."""
    counts = Counter(name for name, page in zip(names, pages, strict=True) if not page.is_view)
    return [name * (counts[name] <= 1) for name in names]


def _titles(pages: Sequence[Page]) -> Iterator[str]:
    """Yield them without the parts that many pages of their host have."""
    hosts = [host_of(without_noise(canonical_url(page.url))) for page in pages]
    titles = defaultdict[str, list[str]](list)
    for host, page in zip(hosts, pages, strict=True):
        titles[host].append(page.title)
    names = {host: site_names(own) for host, own in titles.items()}
    for host, page in zip(hosts, pages, strict=True):
        yield _words(" ".join(p for p in title_parts(page.title) if p not in names[host]))


def _slug_and_address(url: str) -> tuple[str, str]:
    parts = urlsplit(without_noise(canonical_url(url)))
    segments = _PAGE_EXTENSION.sub("", parts.path).split("/")
    values = [pair.rpartition("=")[2] for pair in parts.query.split("&")]
    pieces = [_words(_CAMEL_CASE.sub(" ", unquote(piece))) for piece in (*segments, *values)]
    pieces = [piece for piece in pieces if piece]
    has_letters = pieces and any(word.isalpha() for word in pieces[-1].split())
    return pieces[-1] if has_letters else "", " ".join(pieces)


def _words(text: str) -> str:
    return " ".join(_WORD.findall(normalised(text)))
