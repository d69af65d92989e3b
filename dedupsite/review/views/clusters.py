"""One cluster's page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from dedupsite.catalog.entries import entries_at
from dedupsite.catalog.paging import page_of_places
from dedupsite.catalog.views.pages import live_collection
from dedupsite.review.deciding import decisions_about
from dedupsite.review.differences import highlighted, parameters_of
from dedupsite.review.filing import Filer
from dedupsite.review.models import Cluster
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
    entries = entries_at(collection, [cluster.representative, *others])
    texts = [entry.text for entry in entries]
    canonicals = Filer(clustering).canonicals(places[:_MEMBERS_COUNTED])
    return review_page(
        request,
        "cluster",
        collection,
        title=_("Cluster"),
        cluster=cluster,
        representative=next(iter(entries), None),
        page=page,
        members=[
            (entry, highlighted(entry.text, texts[:1] if n else texts))
            for n, entry in enumerate(entries)
        ],
        parameters=parameters_of(url for _, url in sorted(canonicals.items()))[:_PARAMETERS_SHOWN],
        counted=len(canonicals),
        decisions=decisions_about(collection, [entry.place for entry in entries])[:10],
    )
