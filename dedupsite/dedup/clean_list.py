"""The clean list of some records, and what became of each. It takes a few bytes a record."""

import pickle
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, compress, count
from operator import gt
from typing import NamedTuple

from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import CanonicalBatch, is_request, memory_keys
from dedupsite.dedup.lone_urls import RELATED, UrlHashes
from dedupsite.dedup.outcomes import Drop, Outcome, Sighting, Totals
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import Spool
from dedupsite.readers import Detail
from filters.responses import Response
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.canonical import canonical_url
from similarity.analysis.results import Decisions, with_final_verdicts
from similarity.analysis.sites import DistinctUrl, Options
from similarity.pages.evidence import NO_RESPONSE, PROBABLE_COPY
from similarity.pages.forms import url_pattern
from similarity.pages.kinds import KINDS
from similarity.pages.redirects import merge_response
from similarity.pages.verdicts import Verdict
from similarity.pages.visits import Visit

MIN_URLS_WORTH_SKIPPING = 5000  # Fewer are analysed before numpy has been loaded.
_REJECTED, _KEPT, _DUPLICATE, _REMOVED = range(4)
_NO_RECORD = -1
_KINDS = ("", *KINDS)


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
        self._reason_numbers: dict[str, int] = {"": 0}
        # By record. A duplicate points at the listed record, and a dropped URL at its stand-in.
        self._states, self._pointers = bytearray(), array("i")
        self._reasons, self._scope_reasons = array("i"), array("i")
        self._kinds, self._decisions = bytearray(), Decisions()
        self._kept_visits: dict[int, Visit] = {}
        self._sent: dict[int, Detail] = {}  # The requests that are no plain GETs.

    def read(self, batches: Iterable[tuple[str, CanonicalBatch]]) -> None:
        for name, parsed in batches:
            batch, base = parsed.batch, parsed.batch.base or self._base
            self._note_unanalyzed(name, parsed)
            self._batches.append((self.records, base))
            self._texts.append("\n".join(batch.texts).encode())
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
        self._states, self._kinds = bytearray(self.records), bytearray(self.records)
        self._pointers, self._reasons = (array("i", [0]) * self.records for _ in range(2))
        if self._hashes:
            self._hashes.relate(decisions.dropped)
            self._add_related(self._record_lone_urls(self._hashes))
            self._hashes = None
        self._scope_reasons = array("i", [0]) * (self.records if scope else 0)
        self._decisions, narrows, scope = decisions, bool(scope), scope.for_purpose(options.purpose)
        for url, has_body in self._distinct(options):
            self._record(
                url, decisions, scope.reason(url.url, url.response, has_body) if narrows else ""
            )

    def urls(self) -> Iterator[str]:
        """Yield the list as written, in input order."""
        is_listed = self._states.translate(bytes(state == _KEPT for state in range(256)))
        if self._scope_reasons:
            is_listed = bytearray(map(gt, is_listed, self._scope_reasons))
        texts = chain.from_iterable(map(self._texts_of, range(len(self._batches))))
        return compress(texts, is_listed)

    def listed(self) -> Iterator[Listed]:
        """Yield the URLs of `urls`, each with what is known of it."""
        batches = ((self._texts_of(n), base) for n, (_, base) in enumerate(self._batches))
        records = ((text, base) for texts, base in batches for text in texts)
        for number, (text, base) in enumerate(records):
            is_excluded = self._scope_reasons and self._scope_reasons[number]
            if text and self._states[number] == _KEPT and not is_excluded:
                visit, kind = self._kept_visits.get(number), _KINDS[self._kinds[number]]
                response = visit.response if visit else None
                yield Listed(text, base, response, kind, self._sent.get(number))

    def outcomes(self) -> Iterator[Outcome]:
        reasons = list(self._reason_numbers)
        for number, state in enumerate(self._states):
            sighting, rejection = pickle.loads(self._sightings.read(number))
            outcome = Outcome(sighting, self.rules, kind=_KINDS[self._kinds[number]])
            reason = reasons[self._reasons[number]]
            if self._scope_reasons and self._scope_reasons[number]:
                yield outcome._replace(drop=Drop(None, reasons[self._scope_reasons[number]]))
            elif state == _REMOVED:
                yield outcome._replace(drop=Drop(self._kept_for(number), reason))
            elif state == _DUPLICATE:
                yield outcome._replace(first=self._sighting(self._pointers[number]))
            else:
                yield outcome._replace(rejection=rejection, doubt=reason)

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
        return self._texts.read(batch).decode().split("\n")

    def _record_lone_urls(self, hashes: UrlHashes) -> bytes:
        """As `_record` would. Returns which records are left to the analysis."""
        if self.records - self.fetched < MIN_URLS_WORTH_SKIPPING:
            return hashes.has_url()
        import numpy as np

        firsts = hashes.firsts()
        is_first, is_related = firsts == np.arange(self.records, dtype=np.intc), firsts == RELATED
        states = np.frombuffer(self._states, np.uint8)
        states[firsts >= 0] = _DUPLICATE
        states[is_first] = _KEPT
        np.frombuffer(self._pointers, np.intc)[:] = firsts
        np.frombuffer(self._reasons, np.intc)[is_first] = self._number_of(NO_RESPONSE)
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

    def _distinct(self, options: Options) -> Iterator[tuple[DistinctUrl, bool]]:
        """Yield each with whether it has a body."""
        dropped_requests: dict[int, Verdict] = {}
        urls = self.analyzed_urls(options, dropped_requests, self._processes)
        for url in with_final_verdicts(urls, options, self.redirect_targets):
            yield url, False
        for own in self._unanalyzed.values():
            (first, *later), visit = own.records, own.visit
            verdict = dropped_requests.get(first) or Verdict(first, "", first, "")
            url = DistinctUrl(first, first, visit.url, visit.canonical, verdict, visit, later)
            yield url, own.has_body

    def _record(self, url: DistinctUrl, decisions: Decisions, out_of_scope: str) -> None:
        for number in (url.id, *url.duplicates) if url.duplicates else ():
            self._states[number], self._pointers[number] = _DUPLICATE, url.listed
        for number in (url.id, *url.duplicates) if (kind := url.verdict.kind) else ():
            self._kinds[number] = _KINDS.index(kind)
        stand_in, reason = url.verdict.stand_in, url.verdict.reason
        if removal := decisions.removal(url.id, stand_in, reason):
            stand_in, reason = removal
            self._pointers[url.listed] = _NO_RECORD if stand_in is None else stand_in
        elif stand_in != url.id:
            reason = ""  # It stays because a person wants it to, and not for want of evidence.
        self._states[url.listed] = _REMOVED if removal else _KEPT
        self._reasons[url.listed] = self._number_of(reason)
        routes = () if removal else url.routes
        for number in routes:
            self._states[number] = _KEPT
        if url.visit and not removal and self.keeps_responses:
            self._kept_visits[url.listed] = url.visit
            for route in (url.visit.routes or {}).values():
                self._kept_visits[route.response_record] = route
        if out_of_scope:
            self.totals.excluded[out_of_scope] += 1 + len(url.duplicates)
            for number in (url.id, *url.duplicates):
                self._scope_reasons[number] = self._number_of(out_of_scope)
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

    def _number_of(self, reason: str) -> int:
        return self._reason_numbers.setdefault(reason, len(self._reason_numbers))

    def _kept(self) -> Iterator[int]:
        """Yield the records that are on the list."""
        for number, state in enumerate(self._states):
            if state == _KEPT and not (self._scope_reasons and self._scope_reasons[number]):
                yield number

    def _drop(self, number: int, stand_in: int, reason: str) -> None:
        """Take a record off the list after `judge`."""
        self._states[number], self._pointers[number] = _REMOVED, stand_in
        self._reasons[number] = self._number_of(reason)
        self.summary.kept -= 1
        self.summary.drops[reason] += 1

    def _kept_number(self, number: int) -> int | None:
        while number != _NO_RECORD and self._states[number] not in (_KEPT, _REJECTED):
            number = self._pointers[number]
        return None if number == _NO_RECORD or self._states[number] == _REJECTED else number

    def _kept_for(self, number: int) -> Sighting | None:
        return None if (kept := self._kept_number(number)) is None else self._sighting(kept)

    def _sighting(self, number: int) -> Sighting:
        sighting: Sighting = pickle.loads(self._sightings.read(number))[0]
        return sighting
