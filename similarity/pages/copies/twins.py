"""Learns whether a site serves its pages under both schemes, both hosts and an index file."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from filters.rules import Rules
from filters.rules.switches import ignore_index_files, ignore_scheme, ignore_www
from filters.urls.canonical import Parts, split_canonical
from similarity.pages.forms import without_tracking
from similarity.pages.kinds import MISSING
from similarity.pages.redirects import redirect_target
from similarity.pages.visits import Visit

SCHEME, WWW = "scheme", "www"  # An index file counts under its own name.
MIN_PAGES = 2  # A site's home page is often the only one that it serves both ways.
MAX_COMPARED = 6


class Twins:
    """Without visits, it is what holds for a site of which no response is known."""

    def __init__(self, visits: Sequence[Visit] = ()) -> None:
        agreeing, contradicted = Counter[str](), set[str]()
        for group in _groups(visits):
            shown = set[str]()
            for a, b in combinations(group[:MAX_COMPARED], 2):
                differences = _differences(a.canonical, b.canonical)
                if (same := _are_one_page(a, b)) is not None:
                    (shown if same else contradicted).update(differences)
            agreeing.update(shown)
        self._ignored = {name for name, n in agreeing.items() if n >= MIN_PAGES} - contradicted

    def key(self, canonical: str) -> str:
        """Equal for URLs that differ in tracking, or in what never mattered on the site."""
        url = without_tracking(canonical)
        if not self._ignored:
            return url
        parts = split_canonical(url)
        parts = ignore_scheme(parts) if SCHEME in self._ignored else parts
        parts = ignore_www(parts) if WWW in self._ignored else parts
        return (
            ignore_index_files(parts) if _index_file(parts) in self._ignored else parts
        ).joined()

    def allows(self, a: Visit, b: Visit) -> bool:
        """Say whether the two may be one page, even if their schemes, hosts or files differ."""
        if a.title and a.title == b.title:
            return True
        return _differences(a.canonical, b.canonical) <= self._ignored


def _groups(visits: Sequence[Visit]) -> Iterator[list[Visit]]:
    groups = defaultdict[str, list[Visit]](list)
    for visit in visits:
        groups[visit.url_without_tracking].append(visit)
    return (group for group in groups.values() if len(group) > 1)


def _differences(first: str, second: str) -> set[str]:
    a, b = split_canonical(first), split_canonical(second)
    files = {_index_file(a)} ^ {_index_file(b)}
    hosts = {parts.authority.removesuffix(":443") for parts in (a, b)}
    return {SCHEME * (a.scheme != b.scheme), WWW * (len(hosts) > 1), *files} - {""}


def _index_file(parts: Parts) -> str:
    return parts.path.rpartition("/")[2] if ignore_index_files(parts) is not parts else ""


def _are_one_page(a: Visit, b: Visit) -> bool | None:
    """None if their responses do not tell."""
    for here, there in ((a, b), (b, a)):
        if not here.is_page and redirect_target(here, Rules()) == there.canonical:
            return True
    if not (a.is_page and b.is_page):
        return False if MISSING in (a.kind, b.kind) and (a.is_page or b.is_page) else None
    if a.is_wall or b.is_wall:
        return None
    if a.content and b.content:
        return a.content.digest == b.content.digest
    if a.title and b.title:
        return a.title == b.title
    return True if a.digest and a.digest == b.digest else None
