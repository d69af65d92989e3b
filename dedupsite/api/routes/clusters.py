"""A collection's clusters, and their members."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from dedupsite.api.access import REVIEW, Bearer
from dedupsite.api.errors import or_error
from dedupsite.api.lookups import Id, collection_named, numbered
from dedupsite.api.paging import Paging, slice_from, warning_of
from dedupsite.api.schemas import ListPage, Page, Response
from dedupsite.catalog.models import Collection
from dedupsite.review import models
from dedupsite.review.clustering.groups import KINDS
from dedupsite.review.forms import FilterForm
from dedupsite.review.queue.export import job_ahead_of_clusters
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.queue.members import Members, Shown
from dedupsite.review.queue.ranking import ORDER, Ranking
from dedupsite.review.sql import member_keys
from filters.urls.spelling import mask_credentials, mask_in_prose

Kind = Literal[KINDS]  # type: ignore[valid-type]

router = Router(tags=["Review"], auth=Bearer(*REVIEW))


class ClusterPaging(Paging):
    kind: Kind | None = None
    host: str | None = None
    state: Literal["undecided", "different", "decided", "any"] = Field(
        "undecided", description="`different` has those whose pages are all known to differ."
    )


class Member(Schema):
    id: int = Field(description="The record's rank in the collection's order.")
    url: str = Field(description="As written. Empty for a document without one.")
    label: str = Field(description="The URL, or failing that the document's id or its position.")
    kept: bool
    similarity: float | None = Field(description="To the representative, in `text` and `simhash`.")
    distance: int | None
    verdict: Literal["same", "different", "unknown"] | None = Field(
        description="Against the representative. Null for that."
    )
    evidence: str | None
    response: Response | None


class ClusterAdvice(Schema):
    different: int = Field(description="Other pages that are known to differ from the first.")
    unknown: int


class Cluster(Schema):
    id: int
    version: str = Field(description="A decision must give this back.")
    kind: Kind
    pattern: str
    size: int
    kept: int
    decided: bool
    advice: ClusterAdvice
    representative: Member


class Clusters(ListPage):
    results: list[Cluster]


class ClusterMembers(Page):
    results: list[Member]


@router.get("/collections/{name}/clusters", response=or_error(Clusters), exclude_unset=True)
def list_clusters(request: HttpRequest, name: str, paging: Query[ClusterPaging]) -> dict[str, Any]:
    """The largest comes first. Without `kind`, clusters with the same members show as one."""
    collection = collection_named(name)
    state = "" if paging.state == "undecided" else paging.state
    form = FilterForm({"kind": paging.kind, "host": paging.host, "state": state})
    if not form.is_valid():
        raise HttpError(422, "host: it is not a host name")
    warning = warning_of(job_ahead_of_clusters(collection), collection, None)
    clustering = current_clustering(collection)
    if clustering is None:
        return {"results": [], "next": None} | warning
    ids, following = slice_from(Ranking(clustering, form.filter()).keys, paging, len(ORDER))
    clusters = models.Cluster.objects.filter(pk__in=ids).defer("name_keys").order_by("-size", "-id")
    results = _described(collection, clustering, list(clusters), paging.kind)
    return {"results": results, "next": following} | warning


@router.get("/collections/{name}/clusters/{id}/members", response=or_error(ClusterMembers))
def list_members(request: HttpRequest, name: str, id: Id, paging: Query[Paging]) -> dict[str, Any]:
    """In the order in which they came, the representative among them."""
    collection = collection_named(name)
    cluster = current_cluster(collection, id)
    places, following = slice_from(partial(member_keys, cluster.clustering, cluster), paging, 1)
    found = Members(collection, cluster.clustering, {*places, cluster.representative})
    members = found.judged(cluster.kind, places, cluster.representative)
    return {"results": list(map(_member, members)), "next": following}


def current_cluster(collection: Collection, pk: int) -> models.Cluster:
    clusters = models.Cluster.objects.filter(clustering=current_clustering(collection))
    return numbered(clusters.select_related("clustering"), pk)


def _described(
    collection: Collection,
    clustering: models.Clustering,
    clusters: Sequence[models.Cluster],
    kind: str | None,
) -> list[dict[str, Any]]:
    """A cluster is left out if its representative has been removed since the last run."""
    found = Members(collection, clustering, {cluster.representative for cluster in clusters})
    return [
        {
            "id": cluster.pk,
            "version": cluster.version,
            "kind": kind or cluster.kind,
            "pattern": (mask_in_prose if cluster.kind == "text" else mask_credentials)(
                cluster.pattern
            ),
            "size": cluster.size,
            "kept": cluster.kept,
            "decided": not cluster.undecided,
            "advice": {"different": cluster.different, "unknown": cluster.unknown},
            "representative": _member(representative),
        }
        for cluster in clusters
        for representative in found.judged(
            cluster.kind, [cluster.representative], cluster.representative
        )
    ]


def _member(member: Shown) -> dict[str, Any]:
    near = member.nearness
    return {
        "id": member.entry.place,
        "url": member.entry.text,
        "label": member.entry.label,
        "kept": member.kept,
        "similarity": round(near.similarity, 4) if near else None,
        "distance": near.distance if near else None,
        "verdict": member.verdict[0] or None,
        "evidence": member.verdict[1] or None,
        "response": member.response and member.response._asdict(),
    }
