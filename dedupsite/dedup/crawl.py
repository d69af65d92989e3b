"""Sorts records by site for the analysis. They come from files and from collections alike."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from zlib import crc32

from dedupsite.dedup.keys import CanonicalBatch, is_request
from dedupsite.dedup.outcomes import NO_DETAIL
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
_site_of = lru_cache(maxsize=10_000)(site_of)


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

    def add(self, parsed: CanonicalBatch, left_out: Container[int] = ()) -> None:
        """`left_out` has indexes in the batch."""
        self._records.extend(self._plain_records(parsed, left_out))
        self.records += len(parsed.batch)
        self.places.extend(parsed.batch.places)

    def sites(self) -> Iterator[Site]:
        for name in dict.fromkeys([*self._records.used_keys(), *self._requests]):
            parts = -(-self._fetches.size(name) // (self.max_fetched_at_once or sys.maxsize))
            if parts > 1:
                yield from (self._part(name, parts, number) for number in range(parts))
                continue
            records, size = partial(self._records.read, name), self._records.size(name)
            visits = _visits_of(self._fetches.read(name))
            yield Site(
                name, records, size, self._requests.get(name, ()), visits, self._outlines.load
            )

    def _part(self, name: str, parts: int, number: int) -> Site:
        def holds(canonical: str) -> bool:
            path = without_noise(canonical.partition("?")[0]).lower().rstrip("/")
            return crc32(path.encode()) % parts == number

        records = [record for record in self._records.read(name) if holds(record[4])]
        ids = {record[0] for record in records}
        visits = _visits_of(fetch for fetch in self._fetches.read(name) if fetch[0] in ids)
        return Site(name, lambda: records, len(records), (), visits, self._outlines.load, holds)

    def _plain_records(
        self, parsed: CanonicalBatch, left_out: Container[int]
    ) -> Iterator[tuple[str, Record]]:
        """Yield the plain GETs with their sites, and take note of requests and responses."""
        batch, base = parsed.batch, parsed.batch.base or self._base
        for index, (text, canonical) in enumerate(zip(batch.texts, parsed.canonicals, strict=True)):
            if not canonical or index in left_out:
                continue
            url = text if text.startswith(("https://", "http://")) else absolute_url(text, base)
            spelling = canonical_url(url) if self.rules.steps else canonical
            site, detail = _site_of(host_of(canonical)), batch.details.get(index, NO_DETAIL)
            record = self.records + index, text, url, spelling, canonical
            if detail is not NO_DETAIL and is_request(detail):
                self._requests[site].append(_request_of(record, detail))
                continue
            if detail.response:
                self._add_response(site, record, detail.response)
            yield site, record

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
