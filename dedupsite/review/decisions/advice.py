"""Accepting all of a collection's advice, as one decision."""

from django.db.models import F
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import apply_choices
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from dedupsite.review.clustering.requests import note_revisits, request_revisit
from dedupsite.review.decisions.decide import check_valid
from dedupsite.review.decisions.versions import Refused, check_queue_as_seen
from dedupsite.review.models import Decision
from dedupsite.review.queue.advised import advised_places, unspared_choices
from dedupsite.review.queue.filters import current_clustering

KIND = gettext_noop("accept advice")


def accept_all(decision: Decision, version: str, wake_worker: bool = True) -> Job:
    """Save the decision and queue it, if the advice is as it was seen. Raises as `decide` does."""
    decision.filter = {}
    check_valid(decision, None)
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        clustering = current_clustering(collection)
        if clustering is None or not clustering.page_counts:
            raise Refused(_("The advice has not been worked out."))
        check_queue_as_seen(collection, clustering, version)
        decision.save()
        ids = {"decision_id": decision.pk, "clustering_id": clustering.pk}
        arguments = ids | {"seen": clustering.last_place}
        decision.job = enqueue(KIND, collection.name, arguments, wake_worker=wake_worker)
        decision.save(update_fields=["job"])
        return decision.job


def accept_in_background(lease: Lease, decision_id: int, clustering_id: int, seen: int) -> None:
    decision = Decision.objects.filter(pk=decision_id).first()
    if decision is None:
        raise JobFailed(gettext_noop("the collection was deleted"))
    apply_advice(lease, decision, clustering_id, seen)


def apply_advice(lease: Lease, decision: Decision, clustering_id: int, last: int) -> None:
    """Drop what is advised up to a place. A clustering run must take the revisits afterwards."""
    own_job = decision.job_id == lease.job.pk
    after = lease.job.position.get("after", 0) if own_job else 0
    while True:
        with lease.step() as job:
            collection = take_turn(decision.collection_id).collection
            clustering = current_clustering(collection)
            if clustering is None or clustering.pk != clustering_id:
                raise JobFailed(
                    gettext_noop("the clusters were rebuilt meanwhile; decide the rest again")
                )
            places = [place for place in advised_places(clustering, after) if place <= last]
            in_force = Decision.objects.filter(pk=decision.pk, undone_at=None)
            if not (places and in_force.exists()):
                return
            if choices := unspared_choices(collection, clustering, places):
                changed = sorted({*apply_choices(collection, decision.pk, choices)})
                in_force.update(dropped=F("dropped") + sum(len(c.dropped) for c in choices))
                (request_revisit if own_job else note_revisits)(collection, changed)
            after = places[-1]
            if own_job:
                job.position, job.done, job.total = {"after": after}, after, last
