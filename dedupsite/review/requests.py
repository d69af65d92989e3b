"""Asks for the analysis and for clustering runs, and says which of them a list must wait for.

A function that asks for a job needs its caller to hold the collection's lock.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Collection, Keyspace, Span, options_as_json
from dedupsite.catalog.records import ExportFailed
from dedupsite.db import bulk
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.models import UNFINISHED, Job, State, from_now
from dedupsite.jobs.waking import wake
from dedupsite.review.models import Review, Revisit
from filters.messages import Message

ANALYSIS = gettext_noop("analyze")
MAX_MOVED_ONE_BY_ONE = 500
PACE_SECONDS = 60
_PACED = gettext_noop("Waiting up to a minute for more URLs from the API.")


def review_of(collection: Collection) -> Review:
    return Review.objects.get_or_create(collection=collection)[0]


def wanted_options(collection: Collection) -> dict[str, Any]:
    review = Review.objects.filter(collection=collection).first() or Review()
    return options_as_json(collection.purpose, review.prefer, review.shape_options)


def last_settled_place(collection: Collection, with_api: bool = True) -> int:
    """An import that is still under way does not count."""
    uploads = collection.uploads.exclude(job__state__in=UNFINISHED)
    spans = Span.objects.filter(upload__in=uploads if with_api else uploads.filter(day=None))
    return int(spans.aggregate(last=Max("last_place", default=0))["last"])


def request_analysis(collection: Collection, wake_worker: bool = True, **_: Any) -> Job:
    """Return a job that will see the present transaction's work. Requests share a waiting one."""
    review = review_of(collection)
    review.analysis_job = _shared(ANALYSIS, collection, review.analysis_job, wake_worker)
    review.save(update_fields=["analysis_job"])
    _stop_pacing(review.analysis_job)
    return review.analysis_job


def request_paced_analysis(collection: Collection, **_: Any) -> None:
    """For a stream of small additions: it starts about one job a minute."""
    review = Review.objects.filter(collection=collection)
    if review.filter(analysis_job__state=State.WAITING).exists():
        return
    running = Q(analysis_job__state=State.RUNNING)
    lately = running | Q(analysis_job__finished_at__gt=from_now(-PACE_SECONDS))
    too_soon = review.filter(lately).exists()
    job = request_analysis(collection, wake_worker=not too_soon)
    if too_soon:
        Job.objects.filter(pk=job.pk).update(held_until=from_now(PACE_SECONDS), message=_PACED)


def request_run(collection: Collection, wake_worker: bool = True) -> Job:
    """As `request_analysis`, for the clusters alone."""
    review = review_of(collection)
    review.job = _shared("cluster", collection, review.job, wake_worker)
    review.save(update_fields=["job"])
    return review.job


def _shared(kind: str, collection: Collection, latest: Job | None, wake_worker: bool) -> Job:
    # A job that has been claimed meanwhile still has to wait for the lock before it looks.
    if latest and latest.state == State.WAITING:
        return latest
    arguments = {"collection_id": collection.pk}
    return enqueue(kind, collection.name, arguments, after=latest, wake_worker=wake_worker)


def _stop_pacing(job: Job) -> None:
    """Somebody is waiting, so the job must not wait for calls that may never come."""
    if job.state == State.WAITING and job.message == _PACED:
        row = Job.objects.filter(pk=job.pk)
        row.filter(state=State.WAITING, message=_PACED).update(held_until=None, message="")
        job.refresh_from_db()
        transaction.on_commit(lambda: wake(row.due()))


def analysis_ahead(collection: Collection, asked_at: datetime) -> Job | None:
    """Return the job that must end before the clean list is whole, and ask for one if need be.

    URLs that the API got after `asked_at` do not count, or a busy crawler would hold the list up
    for ever. Raises ExportFailed if the analysis has failed or been cancelled since then.
    """
    if _is_analyzed(collection, asked_at):
        return None
    with short_transaction():
        locked = lock_collection(collection.pk).collection
        if _is_analyzed(locked, asked_at):
            return None
        job = review_of(locked).analysis_job
        if job and job.stopped and job.finished_at and job.finished_at >= asked_at:
            cause = job.message or gettext_noop("cancelled")
            raise ExportFailed(Message("the pages could not be judged: {cause}", cause=cause))
        return job if job and job.state == State.RUNNING else request_analysis(locked)


def _is_analyzed(collection: Collection, asked_at: datetime) -> bool:
    fresh = Collection.objects.select_related("keyspace").filter(pk=collection.pk).first()
    if fresh is None:
        return True
    keyspace: Keyspace = fresh.keyspace
    since_asked = keyspace.queued_at is not None and keyspace.queued_at >= asked_at
    api_counts = not (since_asked or _only_later_calls_wait(fresh, asked_at))
    last_place = last_settled_place(fresh, with_api=api_counts)
    if not (last_place or keyspace.queued_place):
        return True
    return last_place <= keyspace.analyzed_place and keyspace.is_analyzed(wanted_options(fresh))


def _only_later_calls_wait(collection: Collection, asked_at: datetime) -> bool:
    """Any earlier call shared a job that is done, and any other request would end the pause."""
    return Review.objects.filter(
        collection=collection,
        analysis_job__state=State.WAITING,
        analysis_job__message=_PACED,
        analysis_job__created_at__gt=asked_at,
        analysis_job__after__state=State.DONE,
    ).exists()


def unfinished_run(collection: Collection) -> Job | None:
    for review in Review.objects.filter(collection=collection).select_related("job", "active_job"):
        return next(
            (job for job in (review.active_job, review.job) if job and job.unfinished), None
        )
    return None


def request_rebuild(collection: Collection, **_: Any) -> None:
    """The clustering run that follows the analysis starts afresh."""
    request_analysis(collection)
    Review.objects.filter(collection=collection).update(revision=F("revision") + 1)


def note_revisits(collection: Collection, places: Iterable[int], moved: bool = False) -> None:
    rows = [(place, moved) for place in places]
    bulk.insert(Revisit, collection.pk, "place moved", rows, bulk.or_skip(Revisit))


def request_revisit(collection: Collection, places: Iterable[int], moved: bool = False) -> None:
    """Have a run look at these places' groups again."""
    note_revisits(collection, places, moved)
    # One URL less can make a position cease to be a slug, or take a leader away from others.
    review = review_of(collection)
    if moved and (review.slugs or review.near_urls):
        request_rebuild(collection)
    else:
        request_run(collection)


def after_forgetting(
    collection: Collection, places: list[int], released: list[int], **_: Any
) -> None:
    review = review_of(collection)
    if len(places) > MAX_MOVED_ONE_BY_ONE or review.slugs or review.near_urls:
        request_rebuild(collection)
        return
    note_revisits(collection, places, moved=True)
    note_revisits(collection, released)
    request_analysis(collection)
