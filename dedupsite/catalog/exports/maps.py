"""Makes the migration map of two uploads in a job, and deletes it with them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.exports.comparisons import checked_pair, state_of
from dedupsite.catalog.exports.map_corrections import target_keys
from dedupsite.catalog.exports.map_pages import (
    MAP_FORMAT,
    MapCounts,
    MapEntry,
    map_counts,
    packed,
    url_key,
)
from dedupsite.catalog.exports.readiness import Outdated, unchanged, wait_until_ready
from dedupsite.catalog.models import MapCorrection, MappedPage, MapTarget, MigrationMap, Upload
from dedupsite.catalog.records.stream import ExportFailed, stored_batches
from dedupsite.db import bulk
from dedupsite.db.transactions import short_transaction
from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.run import parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.execution import JobFailed, Postponed
from dedupsite.jobs.lease import Lease
from filters import InvalidURL
from filters.batches import batched
from similarity.migration.moves import SAME_ADDRESS, Move

KIND = gettext_noop("migration map")
_PAGES_A_STEP, _ROWS_AN_INSERT = 2000, 250


class _Targets:
    """The URLs of the new upload, by their keys."""

    def __init__(self) -> None:
        self.pages: dict[bytes, str] = {}  # The best URL of the page that each leads to.
        self._best: set[bytes] = set()
        self._redirects: dict[bytes, bool] = {}  # It has those that give no page, too.

    def add_records(self, parsed: CanonicalBatch) -> None:
        for index, canonical in enumerate(parsed.canonicals):
            if canonical:
                detail = parsed.batch.details.get(index)
                status = detail and detail.response and detail.response.status
                for key in _own_keys(parsed.batch.texts[index]) or _own_keys(canonical):
                    self._redirects[key] = 300 <= (status or 0) < 400

    def add_page(self, url: str, aliases: Iterable[str]) -> None:
        for address in (url, *aliases):
            for key in _own_keys(address):
                self.pages.setdefault(key, url)
        self.pages[url_key(url)] = url
        self._best.update(_own_keys(url))

    def rows(self, found: MigrationMap) -> Iterator[MapTarget]:
        for key in sorted(self.pages.keys() | self._redirects.keys()):
            redirects = self._redirects.get(key, False) and key not in self._best
            yield MapTarget(
                map=found, url_key=key, page=self.pages.get(key, ""), redirects=redirects
            )


def _own_keys(url: str) -> list[bytes]:
    """As written and in canonical form."""
    with suppress(InvalidURL):
        return target_keys(url)[:2]
    return []


def start_map(old: Upload, new: Upload) -> MigrationMap:
    """Queue the job, unless it is under way or its map is current. Raises ExportFailed."""
    with short_transaction():
        lock_collection(new.collection_id)
        old, new = checked_pair(old.pk, new.pk)
        found, _ = MigrationMap.objects.select_for_update().get_or_create(old=old, new=new)
        if not map_is_current(found) and not (found.job and found.job.unfinished):
            found.counts, found.state = None, ""
            found.job = enqueue(KIND, f"{old.name} → {new.name}"[:255], {"map_id": found.pk})
            found.save()
    return found


def map_is_current(found: MigrationMap) -> bool:
    return bool(map_counts(found)) and found.state == state_of(found.old, found.new)


def corrected_moves(old: Upload, new: Upload, scope: Scope) -> list[Move]:
    """Work the map out afresh and store nothing. Raises ExportFailed."""
    moves, targets = _matched(*checked_pair(old.pk, new.pk), scope)
    corrections = MapCorrection.objects.filter(map__old=old, map__new=new).order_by("pk")
    return [entry.move for entry in _corrected(moves, targets, list(corrections))]


def _matched(
    old: Upload, new: Upload, scope: Scope, progress: Callable[[int, int], None] | None = None
) -> tuple[list[Move], _Targets]:
    # It loads numba, which the site's own processes never need.
    from dedupsite.dedup.migration import NothingToMap, PageWithText, migration_map, site_pages

    collection, targets, total = new.collection, _Targets(), old.records + new.records

    def batches(upload: Upload, is_new: bool) -> Iterator[tuple[str, CanonicalBatch]]:
        before = old.records * is_new
        report = (lambda done: progress(before + done, total)) if progress else None
        stored = stored_batches(collection, upload, True, True, report)
        for name, parsed in parsed_batches(stored, collection.rules, None):
            if is_new:
                targets.add_records(parsed)
            yield name, parsed

    def new_pages() -> Iterator[PageWithText]:
        for page, text in site_pages(batches(new, True), collection.rules, None):
            targets.add_page(page.url, page.aliases)
            yield page, text

    with unchanged(collection):
        old_pages = site_pages(batches(old, False), collection.rules, None)
        try:
            return migration_map(old_pages, new_pages(), scope), targets
        except NothingToMap as error:
            raise ExportFailed(error.args[0]) from None


def _corrected(
    moves: list[Move], targets: _Targets, corrections: list[MapCorrection]
) -> list[MapEntry]:
    """Give each correction the page that has its URL now, and its target's best URL."""
    urls = {correction.url for correction in corrections}
    numbers = {a.url: n for n, move in enumerate(moves) for a in move.addresses if a.url in urls}
    for correction in corrections:
        to = correction.to and targets.pages.get(url_key(correction.to))
        correction.number = None if to is None else numbers.get(correction.url)
        correction.to = to or correction.to
    latest = {correction.number: correction for correction in corrections}
    return [MapEntry(number, move, latest.get(number)) for number, move in enumerate(moves)]


def write_map(lease: Lease, map_id: int) -> None:
    """The counts come in one last step. Until then nothing is shown, or can be corrected."""
    waiting = MigrationMap.objects.filter(pk=map_id, job=lease.job, counts__isnull=True)
    if (found := waiting.first()) is None:
        return
    if found.old.lacks_responses or found.new.lacks_responses:  # The analysis fills them in.
        wait_until_ready(lease, found.new.collection, None)
    try:
        old, new = checked_pair(found.old_id, found.new_id)
        moves, targets = _matched(old, new, Scope(), lease.report)
    except Outdated:
        raise Postponed(gettext_noop("The collection has changed, so it starts again.")) from None
    except ExportFailed as error:
        raise JobFailed(error.args[0]) from None
    corrections, counts = list(found.corrections.order_by("pk")), MapCounts()
    entries = _corrected(moves, targets, corrections)
    for entry in entries:
        counts.add(entry.move, entry.state)
    _empty(lease, found)
    for pages in batched(_pages(found, entries), _PAGES_A_STEP):
        with lease.step(advances=False):
            MappedPage.objects.bulk_create(pages, _ROWS_AN_INSERT)
    for urls in batched(targets.rows(found), _PAGES_A_STEP):
        with lease.step(advances=False):
            MapTarget.objects.bulk_create(urls, _ROWS_AN_INSERT)
    for some in batched(corrections, _ROWS_AN_INSERT):
        with lease.step(advances=False):
            MapCorrection.objects.bulk_update(some, ["number", "to"])
    with lease.step():
        waiting.update(counts=asdict(counts), format=MAP_FORMAT, state=state_of(old, new))


def _pages(found: MigrationMap, entries: list[MapEntry]) -> Iterator[MappedPage]:
    def order(entry: MapEntry) -> tuple[bool, bool, bool, float]:
        """The likeliest of the doubtful come first, and the least sure of the confident."""
        move = entry.matched
        sureness = move.confidence if move.to else -move.confidence
        return bool(move.to), not move.candidates, move.reason == SAME_ADDRESS, sureness

    ranks = {entry.number: rank for rank, entry in enumerate(sorted(entries, key=order))}
    for entry in entries:
        yield MappedPage(
            map=found,
            number=entry.number,
            rank=ranks[entry.number],
            state=entry.state,
            url_key=url_key(entry.matched.page.url),
            move=packed(entry.matched),
        )


def maps_of(uploads: Iterable[Upload]) -> QuerySet[MigrationMap]:
    return MigrationMap.objects.filter(Q(old__in=uploads) | Q(new__in=uploads))


def empty_maps(lease: Lease, uploads: Iterable[Upload]) -> None:
    """Delete all that can be worked out again. The corrections go only with an upload's row."""
    for found in maps_of(uploads).select_related("job"):
        with lease.step(advances=False):
            if found.job:
                cancel(found.job)
            MigrationMap.objects.filter(pk=found.pk).update(counts=None)
        _empty(lease, found)


def _empty(lease: Lease, found: MigrationMap) -> None:
    """Its steps do not advance, since each attempt of a job that keeps dying repeats them."""
    for model in (MappedPage, MapTarget):
        deleted = _PAGES_A_STEP
        while deleted == _PAGES_A_STEP:
            with lease.step(advances=False):
                deleted = bulk.delete_some(model, found.pk, _PAGES_A_STEP)
