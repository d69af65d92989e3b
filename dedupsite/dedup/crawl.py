"""Sorts records by site for the analysis. They come from files and from collections alike."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from itertools import chain, count
from typing import TypeVar
from zlib import crc32

from dedupsite.dedup.keys import CanonicalBatch, is_request
from dedupsite.dedup.parallel.forks import spread
from dedupsite.dedup.progress import progress
from dedupsite.dedup.spools import Outlines
from dedupsite.readers import Detail
from filters import canonical_url
from filters.responses import Response
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.canonical import host_of
from similarity.analysis.buckets import Buckets
from similarity.analysis.sites import Record, Request, Site, site_of
from similarity.pages.forms import without_noise
from similarity.pages.redirects import merge_response, target_of
from similarity.pages.visits import Visit

MAX_FETCHES_IN_MEMORY = 50_000
_Fetch = tuple[int, str, str, int, Response]  # The id, URL, spelling, outline and other facts.
_NO_RULES = Rules()
T = TypeVar("T")
_COST_OF_A_FETCH = 100  # These two are in the time that a bare URL takes.
MIN_COST_OF_A_PROCESS = 10_000  # With less work, a fork does not pay.


class Crawl(ExitStack):
    """A record's id is its rank among all that were added. Responses wait on disk."""

    # With more responses, a site comes in parts. URLs that differ only in their query share one.
    max_fetched_at_once: int | None = None

    def __init__(self, rules: Rules, base: str | None = None) -> None:
        super().__init__()
        self.rules, self._base = rules, base
        self._outlines = self.enter_context(Outlines())
        self.records = 0
        self.places = array("q")  # By id, if the records are a collection's.
        self.fetched = 0  # Records with a response.
        self.redirect_targets: set[str] = set()  # In canonical form.
        self._records = Buckets[str, Record]()
        self._requests: defaultdict[str, list[Request]] = defaultdict(list)
        self._fetches = Buckets[str, _Fetch](MAX_FETCHES_IN_MEMORY)
        self._skipped_urls: dict[str, int] = {}

    def add(self, parsed: CanonicalBatch, left_out: Container[int] = ()) -> None:
        """`left_out` has indexes in the batch."""
        batch, first = parsed.batch, self.records
        canonicals = self._add_details(parsed, left_out)
        self._add_urls(count(first), batch.texts, canonicals, batch.base or self._base)

    def sites(self) -> Iterator[Site]:
        with self._outlines.counting():
            for name in self._site_names():
                yield from self._parts_of(name)

    def for_each_site(
        self, work: Callable[[Site, Callable[[int], None]], Iterable[T]], processes: int
    ) -> Iterator[T]:
        """Yield what `work` yields, in no set order. It may run in a fork, and so change nothing.

        Besides a site, it takes a function to call with each number of URLs that it has done.
        """

        def work_on(name: str) -> Iterator[T]:
            return chain.from_iterable(work(site, advance) for site in self._parts_of(name))

        names = self._site_names()
        processes = min(processes, sum(map(self._cost_of, names)) // MIN_COST_OF_A_PROCESS)
        bare_urls = 0 if self._outlines else sum(map(self._records.size, names))
        self._outlines.flush()
        with self._outlines.counting(), progress("analysing", " URLs", bare_urls) as advance:
            yield from spread(work_on, names, self._cost_of, processes)

    def _site_names(self) -> list[str]:
        return list(dict.fromkeys([*self._records.used_keys(), *self._requests]))

    def _cost_of(self, name: str) -> int:
        return 1 + self._records.size(name) + _COST_OF_A_FETCH * self._fetches.size(name)

    def _parts_of(self, name: str) -> Iterator[Site]:
        parts = -(-self._fetches.size(name) // (self.max_fetched_at_once or sys.maxsize))
        if parts > 1:
            yield from (self._part(name, parts, number) for number in range(parts))
            return
        yield Site(
            name,
            partial(self._records.read, name),
            self._records.size(name),
            self._requests.get(name, ()),
            _visits_of(self._fetches.read(name)),
            self._outlines.load,
            skipped_urls=self._skipped_urls,
        )

    def _part(self, name: str, parts: int, number: int) -> Site:
        def holds(canonical: str) -> bool:
            path = without_noise(canonical.partition("?")[0]).lower().rstrip("/")
            return crc32(path.encode()) % parts == number

        records = [record for record in self._records.read(name) if holds(record[4])]
        ids = {record[0] for record in records}
        visits = _visits_of(fetch for fetch in self._fetches.read(name) if fetch[0] in ids)
        return Site(name, lambda: records, len(records), (), visits, self._outlines.load, holds)

    def _add_details(self, parsed: CanonicalBatch, left_out: Container[int] = ()) -> list[str]:
        """Take the requests and responses. Returns the canonical URLs, empty but for plain GETs."""
        batch, base = parsed.batch, parsed.batch.base or self._base
        canonicals = parsed.canonicals.copy()
        if left_out:
            canonicals = ["" if n in left_out else url for n, url in enumerate(canonicals)]
        for index, detail in sorted(batch.details.items()):
            if (canonical := canonicals[index]) and (detail.response or is_request(detail)):
                record = self._record_of(self.records + index, batch.texts[index], canonical, base)
                site = _site_of(canonical.split("/", 3)[2])
                if is_request(detail):
                    self._requests[site].append(_request_of(record, detail))
                    canonicals[index] = ""
                elif detail.response:
                    self._add_response(site, record, detail.response)
        self.records += len(batch)
        self.places.extend(batch.places)
        return canonicals

    def _add_urls(
        self, ids: Iterable[int], texts: Iterable[str], canonicals: Iterable[str], base: str | None
    ) -> None:
        """They must come in the order of id."""
        by_site = defaultdict[str, list[Record]](list)
        for number, text, canonical in zip(ids, texts, canonicals, strict=False):
            if canonical:
                record = self._record_of(number, text, canonical, base)
                by_site[_site_of(canonical.split("/", 3)[2])].append(record)
        for site, records in by_site.items():
            self._records.add(site, records)

    def _record_of(self, number: int, text: str, canonical: str, base: str | None) -> Record:
        url = text if text is canonical else absolute_url(text, base)
        return number, text, url, canonical_url(url) if self.rules.steps else canonical, canonical

    def _add_response(self, site: str, record: Record, response: Response) -> int:
        """Returns the number under which its outline waits."""
        number, _, url, spelling, _ = record
        outline, facts = (
            self._outlines.put_aside(response.outline),
            response._replace(outline="", data=""),
        )
        self._fetches.extend([(site, (number, url, spelling, outline, facts))])
        self.fetched += 1
        if response.redirect:
            self.redirect_targets.add(target_of(url, response.redirect, self.rules))
        return outline


@lru_cache(maxsize=10_000)
def _site_of(authority: str) -> str:
    return site_of(host_of(f"//{authority}"))


def _request_of(record: Record, detail: Detail) -> Request:
    from filters.requests import request_key
    from similarity.urls.bodies import read_body

    key = request_key(detail.method, record[4], detail.body, detail.content_type)
    return Request(record, key, detail.method, read_body(detail.body, detail.content_type))


def _visits_of(fetches: Iterable[_Fetch]) -> dict[str, Visit]:
    visits: dict[str, Visit] = {}
    for number, url, spelling, outline, response in fetches:
        fragment = "" if "#" in spelling else url.partition("#")[2]
        if (visit := visits.get(spelling)) is None:
            visit = visits[spelling] = Visit(url, spelling, fragment=fragment)
        # A script can show another page for each fragment.
        if fragment != visit.fragment and response.succeeded and (outline or response.title):
            visit.routes = visit.routes or {}
            route = Visit(url, f"{spelling}#{fragment}", fragment=fragment)
            visit = visit.routes.setdefault(fragment, route)
        merge_response(visit, url, response, outline, _NO_RULES, number)
    return visits
