"""One cluster's page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from dedupsite.catalog.paging import page_of_places
from dedupsite.catalog.views.pages import live_collection
from dedupsite.review.deciding import decisions_about
from dedupsite.review.differences import parameters_of
from dedupsite.review.filing import Filer
from dedupsite.review.members import Members, Shown, with_differences
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue import current_clustering, members_of
from dedupsite.review.views.pages import may_review, review_page

_MEMBERS_COUNTED = 30_000
_PARAMETERS_SHOWN = 100


@may_review
def detail(request: HttpRequest, pk: int, cluster_id: int) -> HttpResponse:
    collection = live_collection(pk)
    clustering = current_clustering(collection)
    cluster = Cluster.objects.filter(clustering=clustering, pk=cluster_id).first()
    if clustering is None or cluster is None:
        messages.info(request, _("That cluster has been regrouped, or has no two members left."))
        return redirect("admin:review_cluster_queue", pk=pk)
    places = members_of(clustering, [cluster])[cluster.pk]
    page = page_of_places(places, request.GET)
    others = [place for place in page.ids if place != cluster.representative]
    shown = [cluster.representative, *others]
    members = Members(collection, clustering, shown).of(cluster.kind, shown)
    if cluster.kind == "text":
        particulars = _differences(clustering, members, request.GET.get("compare", ""))
    else:
        particulars = _parameters(clustering, places)
    return review_page(
        request,
        "cluster",
        collection,
        title=_("Cluster"),
        cluster=cluster,
        representative=next(iter(members), None),
        page=page,
        members=with_differences(cluster.kind, members, against_first=True),
        decisions=decisions_about(collection, shown)[:10],
        **particulars,
    )


def _parameters(clustering: Clustering, places: list[int]) -> dict[str, Any]:
    canonicals = Filer(clustering).canonicals(places[:_MEMBERS_COUNTED])
    parameters = parameters_of(url for _, url in sorted(canonicals.items()))
    return {"parameters": parameters[:_PARAMETERS_SHOWN], "counted": len(canonicals)}


def _differences(clustering: Clustering, members: list[Shown], chosen: str) -> dict[str, Any]:
    """Compare the representative with the chosen member, or else with the one least like it."""
    from dedupsite.review.texts.comparing import compare

    if len(members) < 2:
        return {}
    other = min(
        members[1:],
        key=lambda m: (str(m.entry.place) != chosen, m.nearness.similarity if m.nearness else 1),
    )
    texts = (member.entry.text_number or 0 for member in (members[0], other))
    return {"compared": other, "comparison": compare(clustering, *texts)}
