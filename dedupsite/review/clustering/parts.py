"""The parts of a clustering run that workers share. Each is safe to repeat."""

from collections.abc import Iterator
from itertools import chain

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Collection
from dedupsite.db.transactions import pipelined
from dedupsite.jobs.lease import Lease
from dedupsite.review import sql
from dedupsite.review.clustering import build
from dedupsite.review.clustering.assign import Assigned, Assigner
from dedupsite.review.clustering.groups import clusterable, mark_dirty
from dedupsite.review.models import Clustering, DirtyGroup
from filters.batches import sliced

_PLACES_A_STEP = 5000


def assign_urls(lease: Lease, clustering_id: int, first: int, last: int, mark: bool) -> None:
    """Assign the URLs at these places. With `mark`, note their groups as out of date."""
    assigner = Assigner(Clustering.objects.get(pk=clustering_id))
    windows = _windows(lease, assigner.clustering.collection, first, last)
    lots = ((assigner.canonicals(places), done) for places, done in windows)
    lot, done = Assigned([], [], []), lease.job.done
    # Each lot is shaped while the database stores the one before, so an empty one ends them.
    for canonicals, coming in chain(lots, [({}, 0)]):
        with lease.step(advances=done > lease.job.done) as job, pipelined():
            lot.store(assigner.clustering)
            if mark:
                mark_dirty(assigner.clustering, {row.group_key for row in lot.members})
            job.done = done
            lot, done = assigner.assign(canonicals, counting=True), coming


def form_clusters(lease: Lease, clustering_id: int, low: str, high: str, marked: bool) -> None:
    """Form the clusters of the groups whose keys lie between two prefixes: all, or those marked."""
    assigner = Assigner(Clustering.objects.get(pk=clustering_id))
    after, before = bytes.fromhex(lease.job.position.get("after", low)), bytes.fromhex(high)
    dirty = DirtyGroup.objects.filter(clustering=clustering_id)
    while True:
        if marked:
            pending = dirty.filter(group_key__gt=after, group_key__lt=before).order_by("group_key")
            groups = list(pending.values_list("group_key", flat=True)[: build.GROUPS_A_STEP])
        else:
            groups = sql.shared_groups(clustering_id, after, before, build.GROUPS_A_STEP)
        if not groups:
            return
        formed = build.form(assigner.clustering, groups)
        with lease.step() as job:
            collection = lock_collection(assigner.clustering.collection_id).collection
            build.write(collection, assigner, groups, formed)
            dirty.filter(group_key__gt=after, group_key__lte=groups[-1]).delete()
            after = groups[-1]
            job.position = {"after": after.hex()}


def _windows(
    lease: Lease, collection: Collection, first: int, last: int
) -> Iterator[tuple[list[int], int]]:
    """Yield the clusterable places that are still to do, each lot with the progress after it."""
    lease.job.total = last - first + 1
    for window in sliced(range(first + lease.job.done, last + 1), _PLACES_A_STEP):
        yield clusterable(collection, window), window[-1] - first + 1
