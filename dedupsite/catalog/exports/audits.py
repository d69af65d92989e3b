"""The exports that say what to do about a site. Each analyses the collection as `clean` does."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.translation import gettext_noop

from dedupsite.catalog.exports.readiness import partial_uploads
from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.models import BY_ANALYSIS, NO_STAND_IN, Dropped, Duplicate, Keyspace
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.stream import ExportFailed, stored_batches, url_places
from dedupsite.catalog.scope_field import scope_words
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.run import parsed_batches
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from dedupsite.dedup.traps import traps_in
from dedupsite.printable import printable_text
from dedupsite.writers.tables import tab_line
from filters.messages import Message
from similarity.analysis.results import Decisions, Removal
from similarity.audit import redirects, robots
from similarity.audit.faults import faults_of
from similarity.audit.survey import PAGES, SORTS, Survey, survey_of
from similarity.traps.find import trap_row, without_traps

MAX_SURVEYED_URLS = 2_000_000  # They are held in memory, at about a kilobyte each.
MAX_FAULTS = 100


class _Surveyed(Table):
    columns: ClassVar[list[str]] = []
    needs_links: ClassVar[bool] = False
    length = 0

    @property
    def records(self) -> int:
        return sum(upload.records for upload in self.collection.uploads.all())

    @property
    def header(self) -> list[str]:
        return self.columns

    def objects(self) -> Iterator[dict[str, Any]]:
        return iter(())

    def rows(self) -> Iterator[list[Any]]:
        return ([row[name] for name in self.header] for row in self.objects())

    def lines(self) -> Iterator[str]:
        return map(tab_line, self.rows())

    def nothing(self, why: str) -> None:
        empty = NOTHING_IN_SCOPE if self.scope else gettext_noop("It has no URLs.")
        self.note = why if self.shown_places else empty

    @cached_property
    def shown_places(self) -> set[int]:
        """Those of the URLs that are in scope. Every other URL is still evidence."""
        selection, own, shown = Selection(self.collection, self.scope), self._uploaded(), set[int]()
        for places in url_places(self.collection):
            reasons = selection.reasons(places, self.decided) if selection else {}
            shown.update(n for n in places if not reasons.get(n) and (own is None or n in own))
        return shown

    @contextmanager
    def crawl(self) -> Iterator[Crawl]:
        rules = self.collection.rules
        with Crawl(rules) as crawl:
            batches = stored_batches(self.collection, None, False, True, self.progress)
            for _, parsed in parsed_batches(batches, rules, None):
                crawl.add(parsed)
            yield crawl

    @cached_property
    def survey(self) -> Survey:
        uploads = self.collection.uploads.all()
        if sum(upload.new - upload.forgotten for upload in uploads) > MAX_SURVEYED_URLS:
            raise ExportFailed(
                Message("this export takes up to {most} URLs", most=f"{MAX_SURVEYED_URLS:,}")
            )
        options = Keyspace.objects.get(pk=self.collection.keyspace_id).options
        # A list is no less a page of the site for being left out of its content.
        by_kind = options.purpose == "content"
        options = replace(options, purpose="pages") if by_kind else options
        with self.crawl() as crawl:
            places, shown = crawl.places, self.shown_places
            decisions = self._stored_list(places, by_kind) if self.decided else Decisions()
            return survey_of(
                crawl, options, lambda url: places[url.id] in shown, decisions, self.needs_links
            )

    def _stored_list(self, places: Sequence[int], by_kind: bool) -> Decisions:
        """What the analysis and the decisions have come to, for the records at these places.

        With `by_kind`, the URLs that the analysis excluded are left to their verdicts.
        """
        ids = {place: number for number, place in enumerate(places)}
        rows = Dropped.objects.filter(keyspace=self.collection.keyspace_id)
        drops = rows.values_list("place", "stand_in").iterator()
        dropped = {ids[place]: Removal(ids.get(to), "") for place, to in drops if place in ids}
        if not by_kind:
            return Decisions(dropped, kept=range(len(places)))
        excluded = rows.filter(decision=BY_ANALYSIS, stand_in=NO_STAND_IN)
        undecided = set(map(ids.get, excluded.values_list("place", flat=True)))
        dropped = {number: drop for number, drop in dropped.items() if number not in undecided}
        return Decisions(dropped, kept={*ids.values()} - undecided)

    def _uploaded(self) -> set[int] | None:
        """The places of the upload's records, and of those that they repeat."""
        if not self.upload:
            return None
        spans = self.upload.spans.values_list("first_place", "last_place")
        repeats = self.upload.narrowed(
            Duplicate.objects.filter(keyspace=self.collection.keyspace_id)
        )
        firsts = {place for rows in repeats for place in rows.values_list("first_place", flat=True)}
        return firsts.union(*(range(first, last + 1) for first, last in spans))


class Redirects(_Surveyed):
    columns = ["from", "to", "reason"]

    @cached_property
    def redirects(self) -> list[redirects.Redirect]:
        if not (found := redirects.redirects_of(self.survey)):
            self.nothing(redirects.NO_REDIRECT)
        return found

    def objects(self) -> Iterator[dict[str, Any]]:
        return ({"from": r.source, "to": r.target, "reason": r.reason} for r in self.redirects)


class Robots(_Surveyed):
    needs_links = True

    def lines(self) -> Iterator[str]:
        if not (lines := robots.robots_lines(self.survey, tuple(self.scope.get("domain", ())))):
            self.nothing(robots.NOTHING_TO_BLOCK)
        return iter(lines or [f"# {self.note}\n"])


class Hosts(_Surveyed):
    columns = ["host", "urls", *SORTS]
    decided = False

    def objects(self) -> Iterator[dict[str, Any]]:
        self.nothing("")
        for host, counts in self.survey.hosts().items():
            yield {"host": host, "urls": counts.total()} | {sort: counts[sort] for sort in SORTS}


class Traps(_Surveyed):
    columns = ["kind", "pattern", "count", "reason", "examples"]
    decided = False

    def objects(self) -> Iterator[dict[str, Any]]:
        with self.crawl() as crawl:
            narrows = self.scope or self.upload
            shown = self.shown_places if narrows else ()
            traps = traps_in(crawl, (lambda n, *_: crawl.places[n] in shown) if narrows else None)
        if not traps:
            self.nothing(without_traps(bool(crawl.fetched)))
        return map(trap_row, traps)


class Audit(_Surveyed):
    decided = False

    def lines(self) -> Iterator[str]:
        survey, causes = self.survey, Counter[str]()
        self.nothing("")
        for fault in (faults := faults_of(survey)):
            causes[fault.title] += fault.urls * fault.is_waste
        hosts = survey.hosts()
        chart = [("Pages", sum(own[PAGES] for own in hosts.values())), *(+causes).most_common()]
        with translation.override("en"):
            context = {
                "name": (self.upload or self.collection).name,
                "day": timezone.now(),
                "hosts": list(hosts),
                "scope": scope_words(self.scope),
                "partial": partial_uploads(self.collection, self.upload),
                "fetched": survey.is_fetched,
                "urls": len(survey.shown),
                "waste": causes.total(),
                "chart": chart,
                "tallest": max(count for _, count in chart),
                "faults": faults[:MAX_FAULTS],
                "more": len(faults[MAX_FAULTS:]),
            }
            return iter([printable_text(render_to_string("catalog/audit.html", context))])
