"""Finds the contexts that a collection crowds, and moves their URLs to the wider templates."""

from dedupsite.catalog.collections import lock_collection
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review import sql
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import clusterable, mark_dirty
from dedupsite.review.models import Clustering, Crowded

_PLACES_A_STEP = 5000


def store_crowded(clustering: Clustering, contexts: list[tuple[bytes]]) -> None:
    bulk.insert(Crowded, clustering.pk, "context", sorted(contexts), bulk.or_skip(Crowded))


def move_crowded(lease: Lease, clustering: Clustering, mark: bool) -> None:
    """Afterwards no open part has a crowded context. With `mark`, note the groups that changed."""
    assigner, context = Assigner(clustering), b""
    while rows := sql.crowded_parts(clustering, context, _PLACES_A_STEP):
        context, places = rows[-1][0], {place for _, place in rows}
        with lease.step(advances=False):
            collection = lock_collection(clustering.collection_id).collection
            left = assigner.leave_open_templates(places)
            moved = assigner.assign_templates(assigner.canonicals(clusterable(collection, places)))
            moved.store(clustering)
            if mark:
                mark_dirty(clustering, left | {row.group_key for row in moved.members})
