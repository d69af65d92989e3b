"""Asks for clustering runs. The caller of each function holds the collection's lock."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import F, Q
from django.utils.translation import gettext_noop

from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import has_responses
from dedupsite.db import bulk
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.models import Job, State, from_now
from dedupsite.review.models import Review, Revisit

_MOST_MOVED_ONE_BY_ONE = 500
PACE_SECONDS = 60
_PACED = gettext_noop("Waiting up to a minute for more URLs from the API.")


def review_of(collection: Collection) -> Review:
    return Review.objects.get_or_create(collection=collection)[0]


def request_run(collection: Collection, wake_worker: bool = True, **_: Any) -> Job:
    """Return a run that will see the present transaction's work. Requests share a waiting one."""
    review = review_of(collection)
    # A run that has been claimed meanwhile still has to wait for the lock before it looks.
    if review.job is None or review.job.state != State.WAITING:
        arguments = {"collection_id": collection.pk}
        review.job = enqueue(
            "cluster", collection.name, arguments, after=review.job, wake_worker=wake_worker
        )
        review.save(update_fields=["job"])
    elif review.job.message == _PACED:
        # The sweep wakes it.
        paced = Job.objects.filter(pk=review.job.pk, state=State.WAITING, message=_PACED)
        paced.update(held_until=None, message="")
        review.job.refresh_from_db()
    return review.job


def request_paced_run(collection: Collection, **_: Any) -> None:
    """As `request_run`, for a stream of small additions: it starts about one run a minute."""
    review = Review.objects.filter(collection=collection)
    if review.filter(job__state=State.WAITING).exists():
        return
    lately = Q(job__state=State.RUNNING) | Q(job__finished_at__gt=from_now(-PACE_SECONDS))
    too_soon = review.filter(lately).exists()
    job = request_run(collection, wake_worker=not too_soon)
    if too_soon:
        Job.objects.filter(pk=job.pk).update(held_until=from_now(PACE_SECONDS), message=_PACED)


def unfinished_run(collection: Collection, asked_at: datetime) -> Job | None:
    """A run that only URLs sent to the API after `asked_at` have called for does not count."""
    for review in Review.objects.filter(collection=collection).select_related("job", "active_job"):
        for job in (review.active_job, review.job):
            if job and job.unfinished:
                waits = job.state == State.WAITING and job.message == _PACED
                return None if waits and job.created_at > asked_at else job
    return None


def request_rebuild(collection: Collection, **_: Any) -> None:
    request_run(collection)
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
    if len(places) > _MOST_MOVED_ONE_BY_ONE:
        request_rebuild(collection)
    else:
        request_revisit(collection, places, moved=True)
    request_revisit(collection, released)


def change_settings(collection: Collection, purpose: str = "", **settings: Any) -> None:
    """Save the purpose and these fields of Settings, and have the clusters rebuilt if need be."""
    review = review_of(collection)
    if has_responses(collection) and "pages" in settings:  # They have that kind anyway.
        del settings["pages"]
    if review.settings != review.settings | settings or purpose not in ("", collection.purpose):
        Review.objects.filter(collection=collection).update(**review.settings | settings)
        Collection.objects.filter(pk=collection.pk).update(purpose=purpose or collection.purpose)
        request_rebuild(collection)
