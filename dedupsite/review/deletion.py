"""Deleting a clustering, and all that the app holds of a collection."""

from typing import Any

from dedupsite.catalog.models import Collection
from dedupsite.jobs.control import cancel
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.pruning import empty
from dedupsite.review.models import (
    Boilerplate,
    Cluster,
    Clustering,
    Crowded,
    DirtyGroup,
    Member,
    OpenPart,
    PageMatch,
    Review,
    Revisit,
    Search,
    Signature,
    TextMatch,
    Unmatched,
    UrlMatch,
)


def delete_clustering(lease: Lease, clustering: Clustering) -> None:
    nearness = (PageMatch, UrlMatch, TextMatch, Signature, Unmatched, Boilerplate)
    for model in (Cluster, Member, DirtyGroup, OpenPart, Crowded, *nearness):
        empty(lease, model, clustering.pk)
    with lease.step():
        clustering.delete()


def cancel_runs(collection: Collection, **_: Any) -> None:
    for review in Review.objects.filter(collection=collection):
        for job in filter(None, (review.job, review.active_job, review.analysis_job)):
            cancel(job)
    for search in Search.objects.filter(collection=collection):
        if search.job:
            cancel(search.job)


def delete_review(lease: Lease, collection: Collection, **_: Any) -> None:
    for clustering in Clustering.objects.filter(collection=collection):
        delete_clustering(lease, clustering)
    empty(lease, Revisit, collection.pk)
