"""What goes into the analysis, and what it says of each URL."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from filters.responses import Response
from filters.rules import Rules
from filters.rules.switches import bare_host
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Loader, Visit
from similarity.urls.shapes import ShapeOptions

if TYPE_CHECKING:
    from similarity.urls.bodies import Body

MAX_PAIRED_HOST_LENGTH = 250  # A longer name is stored cut short, so its other form is not known.

# An id, then the URL as written, made absolute, canonical with no rules, and canonical with them.
# It is a plain tuple, since millions are pickled.
Record = tuple[int, str, str, str, str]


@dataclass(frozen=True)
class Options:
    rules: Rules = field(default_factory=Rules)
    purpose: str = "pages"
    prefer: str = "best"
    shapes: ShapeOptions = field(default_factory=ShapeOptions)


class Request(NamedTuple):
    """A record that is more than a GET of its URL."""

    record: Record
    key: bytes  # Equal for duplicates.
    method: str
    body: "Body"


class Site(NamedTuple):
    """The records of a host and of its `www.` form, duplicates included, in the order of id."""

    name: str
    records: Callable[[], Iterable[Record]]  # Plain GETs. Each call starts from the first.
    size: int
    requests: Sequence[Request]  # The others, which count only for traps and endpoints.
    visits: Mapping[str, Visit]  # The fetched URLs, by their canonical form with no rules.
    load: Loader
    holds: Callable[[str], bool] | None = None  # If it is only a part: says so of its URLs.
    skipped_urls: Mapping[str, int] = {}  # By origin, those that need no analysis and are not here.


class Source(Protocol):
    """Files, or a collection."""

    def sites(self) -> Iterator[Site]: ...


class DistinctUrl(NamedTuple):
    """All the records that the rules make one URL, and the verdict on it."""

    id: int  # That of its first record. Verdicts name URLs by it.
    listed: int  # The record with the best spelling, which is the one on the clean list.
    url: str  # That record's, made absolute.
    canonical: str
    verdict: Verdict
    visit: Visit | None = None  # If any spelling was fetched.
    duplicates: Sequence[int] = ()  # All its records but the first.
    redirects_to_site: str = ""  # If its redirects leave the site, where they go first.
    routes: Sequence[int] = ()  # Those of its duplicates whose fragments gave other pages.

    @property
    def response(self) -> Response | None:
        return self.visit.response if self.visit else None


def site_of(host: str) -> str:
    bare = bare_host(host)
    return bare if host == f"www.{bare}" and len(host) <= MAX_PAIRED_HOST_LENGTH else host


def hosts_of_site(site: str) -> list[str]:
    return [host for host in (site, f"www.{site}") if site_of(host) == site]
