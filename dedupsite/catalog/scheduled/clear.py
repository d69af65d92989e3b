"""Lets go of what is old: URLs that no longer turn up, exports and job records."""

from django.db.models import Min, Q

from dedupsite.catalog import sql
from dedupsite.catalog.collections import live_collection_for_job, take_turn
from dedupsite.catalog.exports.comparisons import delete_comparisons
from dedupsite.catalog.exports.downloads import delete_export
from dedupsite.catalog.models import CollectionLock, Comparison, Export, Span
from dedupsite.catalog.records.forget import forget_urls
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import UNFINISHED, from_now
from dedupsite.jobs.pruning import prune_jobs
from dedupsite.jobs.schedules.registry import Result
from filters.messages import Message

PLACES_A_STEP = 3000
_DAY = 86400


def forget_unseen(lease: Lease, collection_id: int, days: int) -> list[Result]:
    """Forget the URLs whose last sighting is in an upload that ended longer ago than that."""
    live_collection_for_job(collection_id)
    state = lease.job.position["chore"]
    recent = state.setdefault("recent", _first_recent_place(collection_id, days))
    for first in range(state.get("next", 1), recent, PLACES_A_STEP):
        last = min(first + PLACES_A_STEP, recent) - 1
        with lease.step() as job:
            # Under the lock, so that a URL which is just coming in again is not forgotten.
            collection = take_turn(collection_id).collection
            unseen = sql.urls_last_seen_before(collection.keyspace_id, first, last, recent)
            forget_urls(collection, unseen)
            state.update(next=last + 1, count=state.get("count", 0) + len(unseen))
            job.done, job.total = last, recent
    return [Result(Message("URLs forgotten: {count}.", count=state.get("count", 0)))]


def _first_recent_place(collection_id: int, days: int) -> int:
    end = CollectionLock.objects.get(pk=collection_id).last_place + 1
    since = from_now(-days * _DAY)
    recent = Span.objects.filter(
        Q(upload__created_at__gte=since)
        | Q(upload__finished_at__gte=since)
        | Q(upload__job__state__in=UNFINISHED),
        upload__collection=collection_id,
    )
    return min(end, recent.aggregate(first=Min("first_place"))["first"] or end)


def clear_old(lease: Lease, collection_id: int | None, days: int) -> list[Result]:
    """Exports and comparisons are the collection's, if there is one. Jobs are the whole site's."""
    exports = Export.objects.filter(created_at__lt=from_now(-days * _DAY))
    old = list(exports.filter(collection=collection_id) if collection_id else exports)
    for export in old:
        delete_export(export)
    comparisons = Comparison.objects.filter(created_at__lt=from_now(-days * _DAY))
    delete_comparisons(
        comparisons.filter(new__collection=collection_id) if collection_id else comparisons
    )
    counts = {"exports": len(old), "jobs": prune_jobs(lease, days)}
    return [Result(Message("Exports cleared: {exports}. Job records: {jobs}.", **counts))]
