"""The part of a collection that a scope, a kind and a search leave, for lists and exports."""

import time
from collections.abc import Collection as Several
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Max, Q

from dedupsite.catalog import sql
from dedupsite.catalog.models import (
    Collection,
    Duplicate,
    Host,
    RecordDetail,
    Repeat,
    Span,
    Upload,
    UrlVerdict,
)
from dedupsite.catalog.records.entries import Entry, addresses_at
from dedupsite.catalog.records.responses import has_responses, visits_of
from dedupsite.catalog.records.search import terms_in, title_spellings
from dedupsite.catalog.verdicts import best_spellings
from dedupsite.db import bulk
from dedupsite.dedup.scope import InvalidScope, Scope, is_within
from filters.batches import batched
from filters.messages import Message
from filters.rules.switches import bare_host
from similarity.pages.kinds import KINDS

NOT_SOUGHT = "not found by the search"
OTHER_KIND = "another kind of page"
_LEAST_WINDOW, _MOST_WINDOW, _JUDGED_A_STEP = 2000, 200_000, 250
_SECONDS_A_WINDOW = 0.02
_FEW_HOSTS, _MOST_HOSTS, _MOST_DOMAINS = 500, 5000, 50


class HostRow(NamedTuple):
    host_key: int
    name: str
    urls: int


class Found(NamedTuple):
    places: list[int]
    reached: int | None  # The last place that was looked at, unless that was the end.


class Selection:
    def __init__(self, collection: Collection, given: Mapping[str, Any]) -> None:
        """`given` has a scope's options, a `kind`, and a search as `q`. Raises InvalidScope."""
        self.collection, self.scope = collection, Scope.of(given).for_purpose(collection.purpose)
        self.kind: str = given.get("kind") or ""
        if self.kind not in ("", *KINDS):
            raise InvalidScope(Message("there is no kind of page “{kind}”", kind=self.kind[:50]))
        self._within: dict[tuple[str, ...], list[HostRow]] = {}
        self._found_among_many: dict[int, int | None] = {}
        self.search = " ".join((given.get("q") or "").split())
        self.terms = terms_in(self.search, lambda domain: bool(self._hosts_of((domain,))))

    def __bool__(self) -> bool:
        return bool(self.terms or self.scope or self.kind)

    def to_json(self) -> dict[str, Any]:
        search = {"q": self.search} if self.terms else {}
        return self.scope.to_json() | ({"kind": self.kind} if self.kind else {}) | search

    @cached_property
    def hosts(self) -> list[HostRow] | None:
        """Those that its URLs can be on, the largest first, unless they are very many."""
        domains = next(((t.domain,) for t in self.terms if t.domain), self.scope.domain)
        if not 0 < len(domains) <= _MOST_DOMAINS:
            return None
        return hosts if len(hosts := self._hosts_of(domains)) <= _MOST_HOSTS else None

    def reasons(self, places: Several[int], as_listed: bool = False) -> dict[int, str]:
        """For some first records of URLs, return why each is left out, or "" if it is in.

        With `as_listed`, a URL is judged by the spelling that the clean list has for it.
        """
        collection, scope = self.collection, self.scope
        urls = addresses_at(collection.pk, places)
        if as_listed and (spellings := best_spellings(collection.keyspace_id, places)):
            spelled = addresses_at(collection.pk, spellings.values())
            urls |= {first: spelled[own] for first, own in spellings.items() if own in spelled}
        visits = visits_of(collection, urls, True, as_listed) if self._needs_responses else {}
        posted = places if scope.needs_bodies else ()
        bodies = dict(bulk.rows_at(RecordDetail, self.collection.pk, posted, "LENGTH(body)"))
        judged = places if self.kind else ()
        kinds = dict(bulk.rows_at(UrlVerdict, collection.keyspace_id, judged, "kind"))
        reasons, narrowed, unfound = {}, bool(scope), {}
        for place in places:
            url, response = urls.get(place, ""), visits[place].response if place in visits else None
            reason = scope.reason(url, response, bool(bodies.get(place))) if narrowed else ""
            if not reason and kinds.get(place, "") != self.kind:
                reason = OTHER_KIND
            reasons[place], title = reason, response.title if response else ""
            if not reason and not self.finds(url, title):
                unfound[place] = title
        return reasons | dict.fromkeys(unfound.keys() - self.other_spellings(unfound), NOT_SOUGHT)

    def finds(self, url: str, title: str) -> bool:
        return all(term.is_in(url, title) for term in self.terms)

    def other_spellings(self, titles: Mapping[int, str]) -> dict[int, int]:
        """For URLs with duplicates, return the earliest of their records that the search finds.

        `titles` has the title of each URL, by its first place.
        """
        keyspace, remembered = self.collection.keyspace_id, self._found_among_many
        found = {url: remembered[url] for url in titles if url in remembered}
        repeats = dict(bulk.rows_at(Repeat, keyspace, titles.keys() - found, "duplicates"))
        later = sql.duplicates_of(keyspace, repeats, self.last_place) if repeats else []
        for some in batched(sorted([*((url, url) for url in repeats), *later]), _LEAST_WINDOW):
            pending = {place: url for place, url in some if url not in found}
            spelled = addresses_at(self.collection.pk, pending)
            for place, url in pending.items():
                if url not in found and self.finds(spelled.get(place, ""), titles[url]):
                    found[url] = place
        # An export meets such a URL in step after step, and would read its duplicates each time.
        remembered |= {url: found.get(url) for url, n in repeats.items() if n > _JUDGED_A_STEP}
        return {url: place for url, place in found.items() if place}

    def marked(self, entries: Iterable[Entry], as_listed: bool = False) -> Iterator[Entry]:
        """Yield them all, with `excluded` set. A duplicate goes with the record that it repeats."""
        for some in batched(entries, _JUDGED_A_STEP):
            firsts = {e.place: (e.first or e).place for e in some if not e.rejection}
            reasons = self.reasons(set(firsts.values()), as_listed)
            for entry in some:
                entry.excluded = reasons[firsts[entry.place]] if entry.place in firsts else ""
            yield from some

    def find(
        self,
        after: int,
        most: int,
        seconds: float,
        upload: Upload | None = None,
        duplicates: bool = False,
    ) -> Found:
        """Return the next URLs or duplicates. It may stop early, once `seconds` have passed."""
        deadline, found = time.monotonic() + seconds, list[int]()
        for firsts, reached in self._candidates(after, upload, duplicates):
            reasons = self.reasons(set(firsts.values()))
            found += [place for place, first in firsts.items() if not reasons[first]]
            if len(found) > most:
                return Found(found[:most], found[most - 1])
            if reached and time.monotonic() > deadline:
                return Found(found, reached)
        return Found(found, None)

    @cached_property
    def last_place(self) -> int:
        spans = Span.objects.filter(upload__collection=self.collection)
        return int(spans.aggregate(last=Max("last_place", default=0))["last"])

    def _candidates(
        self, after: int, upload: Upload | None, duplicates: bool
    ) -> Iterator[tuple[dict[int, int], int | None]]:
        """Yield places with their first records', and the place reached unless it is the last."""
        if self.hosts == []:
            return
        spans, size = [(1, self.last_place)], _LEAST_WINDOW
        if upload:
            spans = list(
                upload.spans.order_by("last_place").values_list("first_place", "last_place")
            )
        for first, last in spans:
            while (low := max(first, after + 1)) <= last:
                started, after = time.monotonic(), min(last, low + size - 1)
                rows = self._duplicates(low, after) if duplicates else self._urls(low, after)
                if size == _LEAST_WINDOW or time.monotonic() - started < _SECONDS_A_WINDOW:
                    size = min(2 * size, _MOST_WINDOW)
                *lots, rest = list(batched(rows, _JUDGED_A_STEP)) or [[]]
                yield from ((dict(lot), lot[-1][0]) for lot in lots)
                yield dict(rest), None if after == spans[-1][1] else after

    def _duplicates(self, low: int, high: int) -> list[tuple[int, int]]:
        rows = Duplicate.objects.filter(
            keyspace=self.collection.keyspace_id, place__range=(low, high)
        )
        return list(rows.order_by("place").values_list("place", "first_place"))

    def _urls(self, low: int, high: int) -> list[tuple[int, int]]:
        """The database leaves out most that cannot match, by the kind, the hosts and one term."""
        owners = self.collection.pk, self.collection.keyspace_id
        of_kind = sql.urls_of_kind(owners[1], self.kind, low, high) if self.kind else None
        if of_kind is not None and not (of_kind and (self.hosts or self.terms)):
            return [(place, place) for place in sorted(of_kind)]
        hosts = [host.host_key for host in self.hosts or ()]
        if len(hosts) > _FEW_HOSTS and high - low < _LEAST_WINDOW:
            hosts = []  # So many look-ups would take longer than judging a window's URLs.
        usable = [term for term in self.terms if term.spellings and not self._has_bases]
        term = max(usable, key=lambda each: len(each.text), default=None)
        places = set(sql.urls_holding(*owners, low, high, hosts, term.spellings if term else ()))
        if term:
            places.update(
                sql.urls_with_duplicates_holding(*owners, low, high, hosts, term.spellings)
            )
        if term and term.kind == "word" and self._needs_responses:
            places.update(sql.urls_answering(*owners, low, high, title_spellings(term.text)))
        return [(place, place) for place in sorted(places & of_kind if of_kind else places)]

    @cached_property
    def _has_bases(self) -> bool:
        """A relative URL's stored text lacks a part of it."""
        return any(upload.base for upload in self.collection.uploads.only("options", "collection"))

    @cached_property
    def _needs_responses(self) -> bool:
        wanted = self.scope.needs_responses or any(term.kind == "word" for term in self.terms)
        return wanted and has_responses(self.collection)

    def _hosts_of(self, domains: tuple[str, ...]) -> list[HostRow]:
        """Rules may have taken `www.` off the stored names."""
        if domains not in self._within:
            bare = frozenset(map(bare_host, domains))
            near = Q(*(("name__contains", domain) for domain in bare), _connector=Q.OR)
            rows = Host.objects.filter(near, keyspace=self.collection.keyspace_id)
            own = [
                HostRow(*row)
                for row in rows.values_list(*HostRow._fields)
                if is_within(row[1], bare)
            ]
            self._within[domains] = sorted(own, key=lambda host: -host.urls)
        return self._within[domains]
