"""The exports that say what to do about a site. Each judges the whole collection in memory."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, ClassVar

from django.template.loader import render_to_string
from django.utils import timezone, translation
from django.utils.translation import gettext_noop

from dedupsite.catalog.decisions import URLS
from dedupsite.catalog.exports.readiness import partial_uploads
from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.models import Duplicate
from dedupsite.catalog.records.responses import MOST_URLS, outlines_at, visits_at
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.stream import ExportFailed, url_places
from dedupsite.catalog.scope_field import scope_words
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from dedupsite.printable import printable_text, printable_urls
from filters.batches import batched
from filters.messages import Message
from similarity.audit import redirects, robots
from similarity.audit.faults import faults_of
from similarity.audit.survey import PAGES, SORTS, Survey
from similarity.pages.find import find_pages
from similarity.traps.find import trap_row, without_traps

_PLACES_A_STEP, _MOST_FAULTS = 2000, 100


class _Surveyed(Table):
    columns: ClassVar[list[str]] = []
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
        cells = (
            (printable_urls(str(cell)).replace("\t", "%09") for cell in row) for row in self.rows()
        )
        return ("\t".join(own) + "\n" for own in cells)

    def nothing(self, why: str) -> None:
        empty = NOTHING_IN_SCOPE if self.scope else gettext_noop("It has no URLs.")
        self.note = why if self.survey.shown else empty

    @cached_property
    def survey(self) -> Survey:
        collection = self.collection
        if sum(upload.new - upload.forgotten for upload in collection.uploads.all()) > MOST_URLS:
            raise ExportFailed(
                Message("this export takes up to {most} URLs", most=f"{MOST_URLS:,}")
            )
        by_place = visits_at(collection, [n for some in url_places(collection) for n in some])
        visits, load = list(by_place.values()), partial(outlines_at, collection.pk)
        positions = {place: position for position, place in enumerate(by_place)}
        selection, own = Selection(collection, self.scope), self._uploaded()
        shown, dropped = list[int](), dict[int, int | None]()
        for places in batched(by_place, _PLACES_A_STEP):
            reasons = selection.reasons(places) if selection else {}
            shown += [
                positions[n] for n in places if not reasons.get(n) and (own is None or n in own)
            ]
            for place, (stand_in, _) in URLS.stand_ins(collection.keyspace_id, places).items():
                dropped[positions[place]] = positions.get(stand_in)
        verdicts = find_pages(visits, load, collection.rules)
        return Survey(visits, verdicts, load, collection.rules, shown, dropped)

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
    columns = ["from", "to"]

    @cached_property
    def redirects(self) -> list[redirects.Redirect]:
        if not (found := redirects.redirects_of(self.survey)):
            self.nothing(
                gettext_noop(
                    "There is no redirect: no URL has been dropped in favour of the same page. "
                    "Accept the advice first, if there is any."
                )
            )
        return found

    def objects(self) -> Iterator[dict[str, Any]]:
        return ({"from": source, "to": target} for source, target, _ in self.redirects)


def as_nginx(table: Redirects) -> Iterator[bytes]:
    return map(str.encode, redirects.nginx_lines(table.redirects))


def as_apache(table: Redirects) -> Iterator[bytes]:
    return map(str.encode, redirects.apache_lines(table.redirects))


class Robots(_Surveyed):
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
        if not (survey := self.survey).traps:
            self.nothing(without_traps(survey.is_fetched))
        urls = [visit.url for visit in survey.visits]
        return (trap_row(found, urls) for found in survey.traps)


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
                "faults": faults[:_MOST_FAULTS],
                "more": len(faults[_MOST_FAULTS:]),
            }
            return iter([printable_text(render_to_string("catalog/audit.html", context))])
