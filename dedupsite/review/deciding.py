"""Making decisions: about one cluster, over a filter, and by standing policy."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.dropping import kept_among
from dedupsite.catalog.models import Collection, Pair
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.review import forming
from dedupsite.review.filing import BOTH, PARAMS, Filer
from dedupsite.review.models import Action, Cluster, Clustering, Decision, Review
from dedupsite.review.queue import Filter, current_clustering, decisions_under_way, members_of
from dedupsite.review.rulings import lots_of, rule_on
from dedupsite.review.scheduling import note_revisits, request_revisit

# A decision about more members than this runs as a job.
AT_ONCE = 2000
_CLUSTERS_A_STEP = 500


class Refused(Exception):
    """The decision was not made. The message tells the person why."""


def decide(decision: Decision, cluster_id: int, version: str) -> None:
    """Save the decision and carry it out, if the cluster is still as the person saw it.

    Raises Refused, or Postponed during a re-key.
    """
    with transaction.atomic():
        collection = take_turn(decision.collection_id).collection
        clustering = current_clustering(collection)
        cluster = Cluster.objects.filter(clustering=clustering, pk=cluster_id).first()
        if clustering is None or cluster is None:
            raise Refused(_("That cluster has been regrouped since the page was loaded."))
        _check(collection, clustering, cluster, decision, version)
        decision.kind, decision.pattern = cluster.kind, cluster.pattern
        decision.group_key, decision.names_key = cluster.group_key, cluster.names_key
        decision.save()
        if decision.action == Action.TAKE_OUT:
            show_changes(collection, [decision.place or 0], moved=True)
        elif cluster.size > AT_ONCE:
            _start_job(decision, clustering, cluster.pk, cluster.pk)
        else:
            for lots in lots_of(collection, clustering, decision, [cluster]):
                show_changes(collection, rule_on(collection, decision, lots))


def decide_in_bulk(decision: Decision, chosen: Filter) -> None:
    """Save the decision and queue it, for the undecided clusters that match the filter now."""
    with transaction.atomic():
        clustering = current_clustering(take_turn(decision.collection_id).collection)
        last = chosen.select(clustering).order_by("pk").only("pk").last() if clustering else None
        if clustering is None or last is None:
            raise Refused(_("No cluster matches the filter any more."))
        decision.filter = asdict(chosen)
        decision.save()
        _start_job(decision, clustering, 0, last.pk)


def decide_in_background(
    lease: Lease, decision_id: int, clustering_id: int, first: int, last: int
) -> None:
    decision = Decision.objects.filter(pk=decision_id).first()
    if decision is None:
        raise JobFailed("the collection was deleted")
    while True:
        clustering = current_clustering(decision.collection)
        if clustering is None or clustering.pk != clustering_id:
            raise JobFailed("the clusters were rebuilt meanwhile; decide the rest again")
        clusters = Cluster.objects.filter(clustering=clustering)
        if decision.filter is not None:
            clusters = Filter(**decision.filter).select(clustering)
        rest = clusters.filter(pk__range=(lease.job.position.get("next", first), last))
        lease.job.total = lease.job.total or rest.count()
        some = list(rest.order_by("pk")[:_CLUSTERS_A_STEP])
        if not some:
            return
        _carry_out(lease, decision, clustering, some, request_revisit)
        with lease.step() as job:
            job.position, job.done = {"next": some[-1].pk + 1}, job.done + len(some)


def apply_policies(lease: Lease, clustering: Clustering) -> None:
    """Decide the clusters that new members have reopened, where a standing decision covers them.

    The caller takes the revisits that this leaves.
    """
    policies = Decision.objects.filter(
        collection=clustering.collection_id, standing=True, undone_at=None
    )
    for policy in policies.order_by("-pk"):
        # Turning slugs on or off can move a path from one of these two marks to the other.
        marks = (PARAMS, BOTH) if policy.kind == "params" else (policy.group_key[-1:],)
        clusters = Cluster.objects.filter(
            Q(*(("group_key", policy.group_key[:-1] + mark) for mark in marks), _connector=Q.OR),
            clustering=clustering,
            names_key=policy.names_key,
            undecided=True,
        )
        _carry_out(lease, policy, clustering, list(clusters), note_revisits)


def show_changes(collection: Collection, places: Sequence[int], moved: bool = False) -> None:
    """Bring the clusters of a few places up to date at once. The caller holds the lock."""
    review = Review.objects.select_related("current", "active_job").get(collection=collection)
    if review.current:
        filer = Filer(review.current)
        if moved:
            filer.refile(collection, places)
        forming.refresh(collection, filer, filer.groups_of(places))
    # A run that is under way may have read these places already.
    if moved or (review.active_job and review.active_job.unfinished):
        request_revisit(collection, places, moved)


def _carry_out(
    lease: Lease,
    decision: Decision,
    clustering: Clustering,
    clusters: Sequence[Cluster],
    revisit: Callable[[Collection, list[int]], None],
) -> None:
    for lots in lots_of(decision.collection, clustering, decision, clusters):
        with lease.step():
            collection = take_turn(decision.collection_id).collection
            if Decision.objects.filter(pk=decision.pk, undone_at=None).exists():
                revisit(collection, rule_on(collection, decision, lots))


def _start_job(decision: Decision, clustering: Clustering, first: int, last: int) -> None:
    ids = {"decision_id": decision.pk, "clustering_id": clustering.pk, "first": first, "last": last}
    decision.job = enqueue("decide", decision.collection.name, ids)
    decision.save(update_fields=["job"])


def _check(
    collection: Collection,
    clustering: Clustering,
    cluster: Cluster,
    decision: Decision,
    version: str,
) -> None:
    same = {"group_key": cluster.group_key, "names_key": cluster.names_key}
    earlier = decisions_under_way(collection).filter(**same).first()
    if earlier or not cluster.undecided:
        earlier = earlier or decisions_about(collection, [cluster.representative]).first()
        who = earlier.user if earlier and earlier.user else _("Somebody")
        raise Refused(_("%(who)s has decided that cluster already.") % {"who": who})
    if cluster.version != version:
        raise Refused(_("That cluster has changed since the page was loaded. Look at it again."))
    if decision.place is not None and not (
        decision.place in members_of(clustering, [cluster])[cluster.pk]
        and kept_among(collection.keyspace_id, [decision.place])
    ):
        raise Refused(_("That URL is not one of the cluster's kept members."))


def decisions_about(collection: Collection, places: Sequence[int]) -> QuerySet[Decision]:
    """Return the decisions in force that ruled on any of these places, the latest first."""
    pairs = Pair.objects.filter(collection=collection, place__in=places)
    ids = set(pairs.values_list("decision", flat=True))
    return Decision.objects.filter(pk__in=ids).select_related("user").order_by("-pk")
