"""What a schedule can do for a collection's review."""

from collections.abc import Callable
from functools import partial

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job, lock_collection
from dedupsite.catalog.models import Collection
from dedupsite.jobs.execution import wait_for
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from dedupsite.jobs.schedules.registry import REGISTRY, Result, Task
from dedupsite.review.queue.filters import Filter, current_clustering
from dedupsite.review.requests import request_analysis, request_run
from dedupsite.review.suggestions.accept import open_suggestions
from dedupsite.review.suggestions.search import request_search
from filters.messages import Message


def register_tasks() -> None:
    REGISTRY.tasks["cluster"] = Task(_("Bring the clusters up to date"), 30, recluster)
    REGISTRY.tasks["suggest"] = Task(_("Look for rules"), 70, suggest)


def recluster(lease: Lease, collection_id: int) -> list[Result]:
    """Wait for the clustering, so that a later export has what standing policies decide."""
    collection = live_collection_for_job(collection_id)
    for key, request in (("analysis", request_analysis), ("job", request_run)):
        if cause := _see_through(lease, partial(_locked, request, collection_id), key):
            return [Result(Message("The clustering stopped: {cause}", cause=cause), problem=True)]
    clustering = current_clustering(collection)
    count = Filter().select(clustering).count() if clustering else 0
    return [Result(Message("Clusters to review: {count}.", count=count))]


def suggest(lease: Lease, collection_id: int) -> list[Result]:
    if cause := _see_through(lease, lambda: request_search(collection_id)):
        return [Result(Message("The search for rules stopped: {cause}", cause=cause), problem=True)]
    count = open_suggestions(live_collection_for_job(collection_id)).count()
    return [Result(Message("Suggested rules to look at: {count}.", count=count))]


def _locked(request: Callable[[Collection], Job], collection_id: int) -> Job:
    return request(lock_collection(collection_id).collection)


def _see_through(lease: Lease, start: Callable[[], Job], key: str = "job") -> str:
    """Start the job once and wait for it. Returns why it stopped, if it did not finish."""
    state = lease.job.position["chore"]
    if key not in state:
        with lease.step():
            state[key] = start().pk
    for job in Job.objects.filter(pk=state[key]):
        wait_for(lease, job)
        job.refresh_from_db()
        if job.stopped:
            return job.message or gettext_noop("cancelled")
    return ""
