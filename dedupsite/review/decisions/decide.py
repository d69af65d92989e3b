"""Making decisions: about one cluster, or over a filter."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from django.db.models.functions import Now
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions.apply import Ruling, store_rulings
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records.entries import entries_at
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.review import sql
from dedupsite.review.clustering import build
from dedupsite.review.clustering.assign import Filer
from dedupsite.review.clustering.requests import request_revisit
from dedupsite.review.decisions.choices import lots_of, rule_on
from dedupsite.review.decisions.versions import Refused, check_as_seen, check_queue_as_seen
from dedupsite.review.models import (
    Action,
    Cluster,
    Clustering,
    Decision,
    Review,
)
from dedupsite.review.queue.filters import Filter, current_clustering
from dedupsite.review.queue.ranking import Ranking

# A decision about more members than this runs as a job.
AT_ONCE = 2000
_MOST_REFRESHED = 20_000
_CLUSTERS_A_STEP = 500


def decide(decision: Decision, cluster_id: int, version: str, place: int | None = None) -> None:
    """Save the decision and carry it out, if the cluster is still as the person saw it.

    `place` is that of the member that was chosen or is taken out. Raises Refused, or Postponed
    during a re-key.
    """
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        clustering = current_clustering(collection)
        cluster = Cluster.objects.filter(clustering=clustering, pk=cluster_id).first()
        if clustering is None or cluster is None:
            raise Refused(_("That cluster has been regrouped since the page was loaded."))
        check_as_seen(collection, clustering, cluster, version, place, cluster.size > AT_ONCE)
        decision.kind, decision.pattern = cluster.kind, cluster.pattern
        decision.group_key, decision.names_key = cluster.group_key, cluster.names_key
        if cluster.kind == "text":
            decision.place = place
        else:
            decision.example = _url_at(collection, cluster.representative)
            decision.member = _url_at(collection, place) if place else ""
        decision.significant = clustering.significant
        decision.save()
        if place and decision.action == Action.TAKE_OUT:
            store_rulings(collection, [Ruling(place, decision.pk, place, kept=True)])
            show_changes(collection, [place], moved=True)
        elif cluster.size > AT_ONCE:
            _start_job(decision, clustering, cluster.pk, cluster.pk)
        else:
            for lots in lots_of(collection, clustering, decision, [cluster]):
                show_changes(collection, rule_on(collection, decision, lots))


def decide_in_bulk(decision: Decision, chosen: Filter, version: str) -> None:
    """Save the decision and queue it for the filter's clusters, if they are as they were seen."""
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        clustering = current_clustering(collection)
        if clustering is None or not Ranking(clustering, chosen).keys(None, False, 1):
            raise Refused(_("No cluster matches the filter any more."))
        check_queue_as_seen(collection, clustering, version)
        decision.filter = asdict(chosen)
        decision.save()
        Decision.objects.filter(pk=decision.pk).update(made_at=Now())  # By an undo's clock.
        _start_job(decision, clustering, 0, Cluster.objects.only("pk").latest("pk").pk)


def decide_in_background(
    lease: Lease, decision_id: int, clustering_id: int, first: int, last: int, seen: int
) -> None:
    decision = Decision.objects.filter(pk=decision_id).first()
    if decision is None:
        raise JobFailed(gettext_noop("the collection was deleted"))
    while True:
        clustering = current_clustering(decision.collection)
        if clustering is None or clustering.pk != clustering_id:
            raise JobFailed(
                gettext_noop("the clusters were rebuilt meanwhile; decide the rest again")
            )
        clusters = Cluster.objects.filter(clustering=clustering)
        if decision.filter is not None:
            clusters = Filter(**decision.filter).select(clustering).filter(last_place__lte=seen)
        rest = clusters.filter(pk__range=(lease.job.position.get("next", first), last))
        lease.job.total = lease.job.total or rest.count()
        some = list(rest.order_by("pk")[:_CLUSTERS_A_STEP])
        if not some:
            return
        carry_out(lease, decision, clustering, some, request_revisit)
        with lease.step() as job:
            job.position, job.done = {"next": some[-1].pk + 1}, job.done + len(some)


def show_changes(collection: Collection, places: Sequence[int], moved: bool = False) -> None:
    """Bring the clusters of a few places up to date at once, but leave huge groups to a run.

    The caller holds the lock.
    """
    review = Review.objects.select_related("current", "active_job").get(collection=collection)
    crowded: set[bytes] = set()
    if review.current:
        filer = Filer(review.current)
        if moved:
            filer.refile(collection, places)
        groups = filer.groups_of(places)
        crowded = sql.groups_larger_than(review.current.pk, groups, _MOST_REFRESHED)
        build.refresh(collection, filer, groups - crowded)
    # A run that is under way may have read these places already.
    if moved or crowded or (review.active_job and review.active_job.unfinished):
        request_revisit(collection, places, moved)


def carry_out(
    lease: Lease,
    decision: Decision,
    clustering: Clustering,
    clusters: Sequence[Cluster],
    revisit: Callable[[Collection, list[int]], None],
) -> None:
    unseen = decision.filter is not None or decision.job_id != lease.job.pk
    for lots in lots_of(decision.collection, clustering, decision, clusters):
        with lease.step():
            collection = take_turn(decision.collection_id).collection
            if Decision.objects.filter(pk=decision.pk, undone_at=None).exists():
                _check_nothing_undone(decision)
                revisit(collection, rule_on(collection, decision, lots, unseen))


def _check_nothing_undone(decision: Decision) -> None:
    """An undo reopens clusters that the person who decided them all has not seen."""
    undone = Decision.objects.filter(
        collection=decision.collection_id, undone_at__gt=decision.made_at
    )
    if decision.filter is not None and undone.exists():
        raise JobFailed(gettext_noop("a decision was undone meanwhile; decide the rest again"))


def _start_job(decision: Decision, clustering: Clustering, first: int, last: int) -> None:
    ids = {"decision_id": decision.pk, "clustering_id": clustering.pk, "first": first, "last": last}
    decision.job = enqueue(
        "decide", decision.collection.name, ids | {"seen": clustering.last_place}
    )
    decision.save(update_fields=["job"])


def _url_at(collection: Collection, place: int) -> str:
    for entry in entries_at(collection, [place]):
        return entry.sighting.address
    raise Refused(_("That cluster has changed since the page was loaded. Look at it again."))
