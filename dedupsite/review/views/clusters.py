"""One cluster's page."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from dedupsite.catalog.pages import live_collection
from dedupsite.db.cursors import Source, page_from
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.decisions.versions import decisions_about
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue.deciders import deciders_of, picks_in
from dedupsite.review.queue.differences import parameters_of
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.queue.members import Members, Shown, with_differences
from dedupsite.review.sql import member_keys
from dedupsite.review.views.pages import may_review, review_page

_MEMBERS_SAMPLED = 500
_MEMBERS_COUNTED = 30_000  # On request: it takes a good part of a second.
_PARAMETERS_SHOWN = 100


@may_review
def detail(request: HttpRequest, pk: int, cluster_id: int) -> HttpResponse:
    collection = live_collection(pk)
    clustering = current_clustering(collection)
    cluster = Cluster.objects.filter(clustering=clustering, pk=cluster_id).first()
    if clustering is None or cluster is None:
        messages.info(request, _("That cluster has been regrouped, or has no two members left."))
        return redirect("admin:review_cluster_queue", pk=pk)
    source = partial(member_keys, clustering, cluster)
    page = page_from(source, request.GET, 1)
    others = [place for place in page.ids if place != cluster.representative]
    shown = [cluster.representative, *others]
    members = Members(collection, clustering, shown).judged(cluster.kind, shown, shown[0])
    if cluster.kind == "text":
        particulars = _differences(clustering, members, request.GET.get("compare", ""))
    else:
        particulars = _parameters(clustering, source, "count" in request.GET)
    return review_page(
        request,
        "cluster",
        collection,
        title=_("Cluster"),
        cluster=cluster,
        clustering=clustering,
        representative=next(iter(members), None),
        page=page,
        members=with_differences(cluster.kind, members, against_first=True),
        decisions=decisions_about(collection, shown)[:10],
        deciders=() if cluster.undecided else deciders_of(collection, {cluster: shown})[cluster],
        picks=picks_in(collection, [cluster])[cluster],
        **particulars,
    )


def _parameters(clustering: Clustering, members: Source, in_full: bool) -> dict[str, Any]:
    most = _MEMBERS_COUNTED if in_full else _MEMBERS_SAMPLED
    canonicals = Assigner(clustering).canonicals([place for (place,) in members(None, False, most)])
    parameters = parameters_of(url for _, url in sorted(canonicals.items()))
    return {
        "parameters": parameters[:_PARAMETERS_SHOWN],
        "counted": len(canonicals),
        "countable": not in_full and _MEMBERS_COUNTED,
    }


def _differences(clustering: Clustering, members: list[Shown], chosen: str) -> dict[str, Any]:
    """Compare the representative with the chosen member, or else with the one least like it."""
    from dedupsite.review.queue.compare_texts import compare

    if len(members) < 2:
        return {}
    other = min(
        members[1:],
        key=lambda m: (str(m.entry.place) != chosen, m.nearness.similarity if m.nearness else 1),
    )
    texts = (member.entry.text_number or 0 for member in (members[0], other))
    return {"compared": other, "comparison": compare(clustering, *texts)}
