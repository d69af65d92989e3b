"""What a schedule can do for a collection's review."""

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job, lock_collection
from dedupsite.jobs.chores import REGISTRY, Chore, Said
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from dedupsite.jobs.schedules import wait_for
from dedupsite.review.queue import Filter, current_clustering
from dedupsite.review.scheduling import request_run


def register_chores() -> None:
    REGISTRY.chores["cluster"] = Chore(_("Bring the clusters up to date"), 30, recluster)


def recluster(lease: Lease, collection_id: int) -> list[Said]:
    """Wait for the clustering, so that a later export has what standing policies decide."""
    collection, state = live_collection_for_job(collection_id), lease.job.position["chore"]
    if "job" not in state:
        with lease.step():
            state["job"] = request_run(lock_collection(collection_id).collection).pk
    for job in Job.objects.filter(pk=state["job"]):
        wait_for(lease, job)
        job.refresh_from_db()
        if job.stopped:
            cause = {"cause": job.message or gettext_noop("cancelled")}
            return [Said(gettext_noop("The clustering stopped: %(cause)s"), cause, problem=True)]
    clustering = current_clustering(collection)
    count = Filter().select(clustering).count() if clustering else 0
    return [Said(gettext_noop("Clusters to review: %(count)d."), {"count": count})]
