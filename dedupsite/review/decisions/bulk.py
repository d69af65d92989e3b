"""Decisions that a job carries out in steps: over a filter, about a large cluster, or standing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.db.models.functions import Now
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import PAIRS_A_STEP, URLS
from dedupsite.catalog.models import Collection
from dedupsite.catalog.verdicts import verdicts_at
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering.groups import kept_set_of
from dedupsite.review.decisions.decide import (
    AT_ONCE,
    check_spares_pages,
    check_valid,
    current_cluster,
    start_job,
    store_choices,
)
from dedupsite.review.decisions.versions import Refused, check_queue_as_seen, unchanged_members
from dedupsite.review.models import Action, Cluster, Clustering, Decision
from dedupsite.review.protected import cleared_among, picked, singled_out, taken_out
from dedupsite.review.queue.filters import Filter, current_clustering, members_of
from dedupsite.review.queue.ranking import Ranking
from dedupsite.review.requests import note_revisits, request_revisit
from similarity.keep import Choice, choose
from similarity.pages.verdicts import may_be_another_page

_CLUSTERS_A_STEP = 500
Narrow = Callable[[Cluster, list[int]], list[int]]


class _Share(NamedTuple):
    """Members of one cluster, those to keep first. A large cluster comes in several shares."""

    cluster: Cluster
    places: list[int]
    last: bool


def decide_in_bulk(
    decision: Decision,
    chosen: Filter,
    version: str,
    place: int | None = None,
) -> None:
    """Save the decision and queue it for the filter's clusters, if they are as they were seen."""
    decision.filter = chosen.to_json()
    check_valid(decision, place)
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        clustering = current_clustering(collection)
        if clustering is None or not Ranking(clustering, chosen).keys(None, False, 1):
            raise Refused(_("No cluster matches the filter any more."))
        check_queue_as_seen(collection, clustering, version)
        _queue(decision, clustering, chosen)


def decide_ticked(decision: Decision, chosen: Filter, versions: Mapping[int, str]) -> None:
    """As `decide_in_bulk`, for the clusters with these ids. Others may have changed meanwhile."""
    chosen = replace(chosen, ticked=sorted(versions))
    decision.filter, decision.standing = chosen.to_json(), False
    check_valid(decision, None)
    if not versions:
        raise Refused(_("Tick the clusters to decide."))
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        for pk, version in versions.items():
            cluster = current_cluster(collection, pk)
            unchanged_members(collection, cluster, version, None, cluster.size > AT_ONCE)
        if chosen.select(cluster.clustering).count() < len(versions):
            raise Refused(_("The queue has changed since the page was loaded. Look at it again."))
        _queue(decision, cluster.clustering, chosen)


def _queue(decision: Decision, clustering: Clustering, chosen: Filter) -> None:
    check_spares_pages(decision, chosen.select(clustering).filter(different__gt=0).exists())
    decision.save()
    Decision.objects.filter(pk=decision.pk).update(made_at=Now())  # By an undo's clock.
    start_job(decision, clustering, 0, Cluster.objects.only("pk").latest("pk").pk)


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
        carry_out(lease, decision, clustering, some)
        with lease.step() as job:
            job.position, job.done = {"next": some[-1].pk + 1}, job.done + len(some)


def carry_out(
    lease: Lease,
    decision: Decision,
    clustering: Clustering,
    clusters: Sequence[Cluster],
    narrow: Narrow | None = None,
) -> None:
    """Decide the clusters, or those of their members that `narrow` returns.

    If the job is a clustering run, it must take the revisits afterwards.
    """
    own_job = decision.job_id == lease.job.pk
    for shares in _steps(decision, clustering, clusters, narrow):
        with lease.step():
            collection = take_turn(decision.collection_id).collection
            if not Decision.objects.filter(pk=decision.pk, undone_at=None).exists():
                continue
            _check_nothing_undone(decision)
            members = {place for share in shares for place in share.places}
            # Where nobody has looked at the clusters, what a person called no duplicate stays.
            seen = own_job and decision.filter is None
            spared = set() if seen else cleared_among(collection, members)
            spared.update(picked(collection, beside=decision))
            careful = not (own_job or decision.drop_different)
            choices = _choices(collection, decision, shares, members, spared, careful)
            finished = [share.cluster.pk for share in shares if share.last]
            places = sorted({*members, *store_choices(collection, decision, choices, finished)})
            (request_revisit if own_job else note_revisits)(collection, places)


def _steps(
    decision: Decision, clustering: Clustering, clusters: Sequence[Cluster], narrow: Narrow | None
) -> Iterator[list[_Share]]:
    """Yield the clusters' members in amounts that suit one transaction each."""
    collection, step, room = decision.collection, list[_Share](), PAIRS_A_STEP
    members = members_of(clustering, clusters)
    chosen = singled_out(collection, [decision])
    for cluster in clusters:
        places = narrow(cluster, members[cluster.pk]) if narrow else members[cluster.pk]
        whole = len(places) == len(members[cluster.pk])
        if len(places) > PAIRS_A_STEP:
            places = sorted(kept_set_of(cluster.kind).kept_among(collection.keyspace_id, places))
        # Every share starts with the same ones to keep.
        head, rest, _reason = choose(places, decision.keep, [*chosen, cluster.representative])
        for start in range(0, len(rest) or 1, PAIRS_A_STEP):
            share = head + rest[start : start + PAIRS_A_STEP]
            if step and len(share) > room:
                yield step
                step, room = [], PAIRS_A_STEP
            step.append(_Share(cluster, share, whole and start + PAIRS_A_STEP >= len(rest)))
            room -= len(share)
    if step:
        yield step


def _choices(
    collection: Collection,
    decision: Decision,
    shares: list[_Share],
    members: set[int],
    spared: set[int],
    careful: bool,
) -> list[tuple[Cluster, Choice]]:
    """Only members that are kept at this moment count, so the one that stands in is always kept.

    A `careful` choice leaves undecided whatever may be another page than that one.
    """
    keyspace, out, choices = collection.keyspace_id, taken_out(collection), []
    sets = {kept_set_of(share.cluster.kind) for share in shares}
    kept = {each: each.kept_among(keyspace, members) for each in sets}
    urls = URLS.firsts(keyspace, members) if careful and decision.action == Action.KEEP else {}
    verdicts = verdicts_at(keyspace, set(urls.values()))
    for cluster, places, _last in shares:
        own = kept[kept_set_of(cluster.kind)]
        left = [place for place in places if place in own and place not in out]
        choice = choose(left, decision.kept_of(len(left)), (), spared)
        if urls and choice.dropped:
            stand_in = verdicts[urls[choice.kept[0]]]
            same = (
                p for p in choice.dropped if not may_be_another_page(verdicts[urls[p]], stand_in)
            )
            choice = choice._replace(dropped=list(same))
        out.update(choice.dropped)
        choices.append((cluster, choice))
    return choices


def _check_nothing_undone(decision: Decision) -> None:
    """An undo reopens clusters that the person who decided them all has not seen."""
    undone = Decision.objects.filter(
        collection=decision.collection_id, undone_at__gt=decision.made_at
    )
    if decision.filter is not None and undone.exists():
        raise JobFailed(gettext_noop("a decision was undone meanwhile; decide the rest again"))
