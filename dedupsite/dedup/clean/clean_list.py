"""The clean list of some records, and what became of each. It takes a few bytes a record."""

import marshal
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, compress, count
from operator import eq
from typing import NamedTuple

from dedupsite.dedup.clean.lone_urls import RELATED, UrlHashes
from dedupsite.dedup.clean.record_states import DUPLICATE, REMOVED, RecordStates
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import CanonicalBatch, is_request, memory_keys
from dedupsite.dedup.outcomes import Drop, Outcome, Sighting, Totals
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import Spool
from dedupsite.readers import Detail
from filters.batches import batched
from filters.responses import Response
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.canonical import canonical_url
from similarity.analysis.analyze import SiteReport, analyze
from similarity.analysis.endpoints import BareEndpoints, bare_endpoints
from similarity.analysis.results import Decisions, with_final_verdicts
from similarity.analysis.sites import DistinctUrl, Options, Site
from similarity.pages.evidence import ENDPOINT, NO_RESPONSE, PROBABLE_COPY
from similarity.pages.forms import url_pattern
from similarity.pages.redirects import merge_response
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit

MIN_URLS_WORTH_SKIPPING = 5000  # Fewer are analysed before numpy has been loaded.
_URLS_AT_ONCE = 2000
_Result = BareEndpoints | dict[int, Verdict] | list[DistinctUrl]


@dataclass
class Summary:
    """Of the distinct URLs in scope."""

    kept: int = 0
    requests: int = 0  # Of those, the ones that are no plain GETs.
    drops: Counter[str] = field(default_factory=Counter)  # These two are by reason.
    doubts: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)  # These two are of the kept URLs.
    probable_copies: Counter[str] = field(default_factory=Counter)  # By the pattern of their URLs.


class Listed(NamedTuple):
    text: str
    base: str | None
    response: Response | None
    kind: str
    request: Detail | None  # Unless it is a plain GET.


@dataclass
class _Unanalyzed:
    """A request other than a plain GET, or a document with no URL. Neither is a page."""

    records: list[int]
    visit: Visit
    has_body: bool


class CleanList(Crawl):
    """Call `read`, then `judge`. Only with `explains` can it give the outcomes."""

    keeps_responses = True  # For `listed`.

    def __init__(
        self,
        rules: Rules,
        base: str | None,
        explains: bool,
        skips_lone_urls: bool = False,
        processes: int = 1,
    ) -> None:
        """Lone URLs can be skipped only with no rules, no scope and no templates."""
        super().__init__(rules, base)
        self._hashes, self._processes = UrlHashes() if skips_lone_urls else None, processes
        self._batches: list[tuple[int, str | None]] = []  # The first id and the base of each.
        self.totals, self.summary = Totals(), Summary()
        self._texts, self._sightings = self.enter_context(Spool()), self.enter_context(Spool())
        self._explains = explains
        self._unanalyzed: dict[str | bytes, _Unanalyzed] = {}
        self._states, self._decisions = RecordStates(0), Decisions()
        self._kept_visits: dict[int, Visit] = {}
        self._sent: dict[int, Detail] = {}  # The requests that are no plain GETs.

    def read(self, batches: Iterable[tuple[str, CanonicalBatch]]) -> None:
        for name, parsed in batches:
            batch, base = parsed.batch, parsed.batch.base or self._base
            self._note_unanalyzed(name, parsed)
            self._batches.append((self.records, base))
            self._texts.append(marshal.dumps(batch.texts, 2))  # Far faster than pickle.
            if self._hashes:
                fetched = (n for n, detail in batch.details.items() if detail.response)
                self._hashes.relate(self.records + index for index in fetched)
                self._hashes.add(self._add_details(parsed))
            else:
                self.add(parsed)
            for index in range(len(batch)) if self._explains else ():
                sighting = Sighting.in_batch(name, batch, index, base)
                self._sightings.append(pickle.dumps((sighting, batch.rejections.get(index))))
            self.totals.add(0, 0, len(batch.rejections), parsed.notes)
            self.totals.add_rejections(
                Outcome(Sighting.in_batch(name, batch, index, base), self.rules, rejection=why)
                for index, why in sorted(batch.rejections.items())
            )

    def judge(self, options: Options, decisions: Decisions, scope: Scope) -> None:
        """Every URL is evidence. The scope only leaves URLs out of the list."""
        self._states = RecordStates(self.records, bool(scope))
        if self._hashes:
            self._hashes.relate(decisions.dropped)
            self._add_related(self._record_lone_urls(self._hashes))
            self._hashes = None
        self._decisions, narrows, scope = decisions, bool(scope), scope.for_purpose(options.purpose)
        for url, has_body in self._distinct(options, narrows):
            self._record(
                url, decisions, scope.reason(url.url, url.response, has_body) if narrows else ""
            )

    def urls(self) -> Iterator[str]:
        """Yield the list as written, in input order."""
        texts = chain.from_iterable(map(self._texts_of, range(len(self._batches))))
        return compress(texts, self._states.listed_flags())

    def listed(self) -> Iterator[Listed]:
        """Yield the URLs of `urls`, each with what is known of it."""
        batches = ((self._texts_of(n), base) for n, (_, base) in enumerate(self._batches))
        records = ((text, base) for texts, base in batches for text in texts)
        for number, (text, base) in compress(enumerate(records), self._states.listed_flags()):
            if text:
                visit, kind = self._kept_visits.get(number), self._states.kind(number)
                response = visit.response if visit else None
                yield Listed(text, base, response, kind, self._sent.get(number))

    def outcomes(self) -> Iterator[Outcome]:
        states = self._states
        for number, state in enumerate(states.states):
            sighting, rejection = pickle.loads(self._sightings.read(number))
            outcome = Outcome(sighting, self.rules, kind=states.kind(number))
            if out_of_scope := states.scope_reason(number):
                yield outcome._replace(drop=Drop(None, out_of_scope))
            elif state == REMOVED:
                stand_in = (
                    None if (kept := states.kept_for(number)) is None else self._sighting(kept)
                )
                yield outcome._replace(drop=Drop(stand_in, states.reason(number)))
            elif state == DUPLICATE:
                yield outcome._replace(first=self._sighting(states.pointers[number]))
            else:
                yield outcome._replace(rejection=rejection, doubt=states.reason(number))

    def _note_unanalyzed(self, name: str, parsed: CanonicalBatch) -> None:
        batch = parsed.batch
        keys = memory_keys(parsed) if batch.details else []
        for index, detail in sorted(batch.details.items()):
            canonical = parsed.canonicals[index]
            if index not in batch.rejections and (is_request(detail) or not canonical):
                url = Sighting.in_batch(name, batch, index, batch.base or self._base).address
                own = _Unanalyzed([], Visit(url, canonical), bool(detail.body))
                own = self._unanalyzed.setdefault(keys[index], own)
                own.records.append(self.records + index)
                if canonical:
                    sent = Detail({}, detail.method, detail.body, detail.content_type)
                    self._sent.setdefault(own.records[0], sent)
                if detail.response and canonical:
                    merge_response(own.visit, url, detail.response, 0, self.rules)

    def _texts_of(self, batch: int) -> list[str]:
        texts: list[str] = marshal.loads(self._texts.read(batch))
        return texts

    def _record_lone_urls(self, hashes: UrlHashes) -> bytes:
        """As `_record` would. Returns which records are left to the analysis."""
        if self.records - self.fetched < MIN_URLS_WORTH_SKIPPING:
            return hashes.has_url()
        import numpy as np

        firsts = hashes.firsts()
        is_first, is_related = firsts == np.arange(self.records, dtype=np.intc), firsts == RELATED
        self._states.note_lone_urls(firsts, is_first)
        self._skipped_urls = hashes.by_origin(is_first)
        if kept := int(is_first.sum()):
            self.totals.add(kept, int((firsts >= 0).sum()) - kept, 0, {})
            self.summary.kept = self.summary.doubts[NO_RESPONSE] = kept
        return bytes(is_related)

    def _add_related(self, is_related: bytes) -> None:
        for batch, (first, base) in enumerate(self._batches):
            texts = self._texts_of(batch)
            own = is_related[first : first + len(texts)]
            texts = list(compress(texts, own))
            canonicals = [canonical_url(absolute_url(text, base)) for text in texts]
            self._add_urls(compress(count(first), own), texts, canonicals, base)

    def _report(self, site: Site, options: Options) -> SiteReport:
        return analyze(site, options)

    def _analyzed(
        self, options: Options, narrows: bool, dropped_requests: dict[int, Verdict]
    ) -> Iterator[DistinctUrl]:
        """Yield the URLs that still have to be recorded, and fill `dropped_requests`."""
        is_undecided = not (self._decisions.dropped or self._decisions.kept)
        in_bulk = options.purpose == "endpoints" and is_undecided and not narrows

        def results_of(site: Site, advance: Callable[[int], None]) -> Iterator[_Result]:
            if in_bulk and (endpoints := bare_endpoints(site, options)):
                advance(site.size)
                yield endpoints
                return
            report = self._report(site, options)
            yield {url.id: url.verdict for url in report.dropped_requests()}
            for some in batched(report.urls(), _URLS_AT_ONCE):
                advance(len(some))
                yield some

        for result in self.for_each_site(results_of, self._processes):
            if isinstance(result, BareEndpoints):
                self._record_endpoints(result)
            elif isinstance(result, dict):
                dropped_requests |= result
            else:
                yield from result

    def _record_endpoints(self, found: BareEndpoints) -> None:
        """As `_record` would."""
        self._states.note_endpoints(found)
        kept = sum(map(eq, found.stand_ins, found.stand_ins.values()))
        self.totals.add(len(found.stand_ins), len(found.duplicates), 0, {})
        self.summary.kept += kept
        self.summary.drops += Counter({ENDPOINT: len(found.stand_ins) - kept})

    def _distinct(self, options: Options, narrows: bool) -> Iterator[tuple[DistinctUrl, bool]]:
        """Yield each with whether it has a body."""
        dropped_requests: dict[int, Verdict] = {}
        urls = self._analyzed(options, narrows, dropped_requests)
        for url in with_final_verdicts(urls, options, self.redirect_targets):
            yield url, False
        for own in self._unanalyzed.values():
            (first, *later), visit = own.records, own.visit
            verdict = dropped_requests.get(first) or Verdict(first, "", first, "")
            url = DistinctUrl(first, first, visit.url, visit.canonical, verdict, visit, later)
            yield url, own.has_body

    def _record(self, url: DistinctUrl, decisions: Decisions, out_of_scope: str) -> None:
        _, _, stand_in, reason, _, _, kind = url.verdict
        if removal := decisions.removal(url.id, stand_in, reason):
            reason = removal.reason
        elif stand_in != url.id:
            reason = ""  # It stays because a person wants it to, and not for want of evidence.
        self._states.note(url, removal, reason, out_of_scope)
        routes = () if removal else url.routes
        if url.visit and not removal and self.keeps_responses:
            self._kept_visits[url.listed] = url.visit
            for route in (url.visit.routes or {}).values():
                self._kept_visits[route.response_record] = route
        if out_of_scope:
            self.totals.excluded[out_of_scope] += 1 + len(url.duplicates)
            return
        self.totals.new += 1 + len(routes)
        self.totals.duplicate += len(url.duplicates) - len(routes)
        if url.url and removal:
            self.summary.drops[reason] += 1
        elif url.url:
            self.summary.kept += 1 + len(routes)
            self.summary.requests += url.id in self._sent
            if kind:
                self.summary.kinds[kind] += 1 + len(routes)
            if reason == PROBABLE_COPY:
                self.summary.probable_copies[url_pattern(url.canonical)] += 1
            elif reason:
                self.summary.doubts[reason] += 1

    def _drop(self, number: int, stand_in: int, reason: str) -> None:
        """Take a record off the list after `judge`."""
        self._states.remove(number, stand_in, reason)
        self.summary.kept -= 1
        self.summary.drops[reason] += 1

    def _sighting(self, number: int) -> Sighting:
        sighting: Sighting = pickle.loads(self._sightings.read(number))[0]
        return sighting
