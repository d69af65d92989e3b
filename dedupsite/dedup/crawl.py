"""Sorts records by site for the analysis. They come from files and from collections alike."""

from array import array
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial

from dedupsite.dedup.keys import CanonicalBatch, is_request
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.dedup.spools import Outlines
from filters import canonical_url
from filters.responses import Response
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.canonical import host_of
from similarity.analysis.buckets import Buckets
from similarity.analysis.sites import Record, Site, site_of
from similarity.pages.redirects import merge_response
from similarity.pages.visits import Visit

_NO_RULES = Rules()
_site_of = lru_cache(maxsize=10_000)(site_of)


class Crawl(ExitStack):
    """A record's id is its rank among all that were added. Only fetched URLs stay in memory."""

    def __init__(self, rules: Rules, base: str | None = None) -> None:
        super().__init__()
        self.rules, self._base = rules, base
        self._outlines = self.enter_context(Outlines())
        self.records = 0
        self.places = array("q")  # By id, if the records are a collection's.
        self.fetched = 0
        self._records = Buckets[str, Record]()
        self._requests: defaultdict[str, list[Record]] = defaultdict(list)
        self._visits: defaultdict[str, dict[str, Visit]] = defaultdict(dict)

    def add(self, parsed: CanonicalBatch, left_out: Container[int] = ()) -> None:
        """`left_out` has indexes in the batch."""
        self._records.extend(self._plain_records(parsed, left_out))
        self.records += len(parsed.batch)
        self.places.extend(parsed.batch.places)

    def sites(self) -> Iterator[Site]:
        for name in dict.fromkeys([*self._records.used_keys(), *self._requests]):
            records, size = partial(self._records.read, name), self._records.size(name)
            requests, visits = self._requests.get(name, ()), self._visits.get(name, {})
            yield Site(name, records, size, requests, visits, self._outlines.load)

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
                self._requests[site].append(record)
                continue
            if detail.response:
                self._add_response(self._visits[site], record, detail.response)
            yield site, record

    def _add_response(self, visits: dict[str, Visit], record: Record, response: Response) -> int:
        """Returns the number under which its outline waits."""
        number, _, url, spelling, _ = record
        fragment = "" if "#" in spelling else url.partition("#")[2]
        if spelling not in visits:
            visits[spelling] = Visit(url, spelling, fragment=fragment)
            self.fetched += 1
        visit, outline = visits[spelling], self._outlines.put_aside(response.outline)
        # A script can show another page for each fragment.
        if fragment != visit.fragment and response.succeeded and (outline or response.title):
            visit.routes = visit.routes or {}
            route = Visit(url, f"{spelling}#{fragment}", fragment=fragment)
            visit = visit.routes.setdefault(fragment, route)
        merge_response(visit, url, response, outline, _NO_RULES, number)
        return outline
