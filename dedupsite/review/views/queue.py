"""The queue of clusters, its export and its settings."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import live_collection
from dedupsite.catalog.waiting_downloads import Download, download_when_ready
from dedupsite.db.cursors import page_from
from dedupsite.db.transactions import short_transaction
from dedupsite.review.forms import FilterForm, SettingsForm
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue.deciders import deciders_of, picks_in
from dedupsite.review.queue.export import FORMATS, export_clusters
from dedupsite.review.queue.filters import Filter, current_clustering, decisions_under_way
from dedupsite.review.queue.members import Members, with_differences
from dedupsite.review.queue.ranking import DOUBTFUL_FIRST, Ranking
from dedupsite.review.requests import request_analysis
from dedupsite.review.settings import change_settings, settings_of, version_of
from dedupsite.review.views.pages import may_review, review_page


@may_review
def start(request: HttpRequest) -> HttpResponse:
    """Clusters belong to a collection, so this leads to the list of those."""
    return redirect("admin:catalog_collection_changelist")


@may_review
def queue(request: HttpRequest, pk: int) -> HttpResponse:
    collection, form = live_collection(pk), FilterForm(request.GET)
    context: dict[str, object] = {"title": _("Review"), "form": form}
    if (clustering := current_clustering(collection)) and form.is_valid():
        hidden = _being_decided(collection, clustering)
        ranking = Ranking(clustering, form.filter(), hidden, DOUBTFUL_FIRST)
        page = page_from(ranking.keys, request.GET, len(DOUBTFUL_FIRST))
        shown = Cluster.objects.filter(pk__in=page.ids)
        shown = shown.order_by("-advice", "-size", "-id")
        context |= {
            "clustering": clustering,
            "page": page,
            "tally": ranking.tally(),
            "chosen": form.filter().to_json(),
            "filtered": form.filter() != Filter(),
            "rows": _rows(collection, clustering, list(shown)),
        }
    return review_page(request, "queue", collection, **context)


@may_review
def export(request: HttpRequest, pk: int, format_name: str) -> HttpResponseBase:
    collection, form = live_collection(pk), FilterForm(request.GET)
    clustering = current_clustering(collection)
    if clustering is None or format_name not in FORMATS or not form.is_valid():
        raise Http404

    def start(asked_at: datetime) -> Download:
        pieces = export_clusters(collection, clustering, form.filter(), format_name, asked_at)
        return pieces, f"{collection.name}-clusters.{format_name}"

    chosen = {name: request.GET[name] for name in form.fields if name in request.GET}
    back = reverse("admin:review_cluster_queue", args=[pk], query=chosen)
    return download_when_ready(request, collection, back, start)


@may_review
@permission_required("catalog.change_collection", raise_exception=True)
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    present = settings_of(collection)
    shown = {"significant": ", ".join(present["significant"]), "version": version_of(present)}
    form = SettingsForm(request.POST if request.method == "POST" else None, initial=present | shown)
    if form.is_valid():
        if _save_settings(pk, **form.cleaned_data):
            messages.success(request, _("The collection is being clustered."))
            return redirect("admin:review_cluster_queue", pk=pk)
        stale = _(
            "Somebody changed the settings since the page was loaded, so nothing was saved. "
            "These are the present ones."
        )
        messages.error(request, stale)
        return redirect(request.path)
    return review_page(request, "settings", collection, title=_("Cluster settings"), form=form)


def _save_settings(pk: int, version: str, purpose: str, **settings: Any) -> bool:
    with short_transaction():
        collection = lock_collection(pk).collection
        if version not in ("", version_of(settings_of(collection))):
            return False
        change_settings(collection, purpose=purpose or collection.purpose, **settings)
        request_analysis(collection)
    return True


def _being_decided(collection: Collection, clustering: Clustering) -> list[int]:
    clusters = Cluster.objects.filter(clustering=clustering).values_list("pk", flat=True)
    return [
        pk
        for busy in decisions_under_way(collection).filter(undone_at=None).exclude(group_key=None)
        for pk in clusters.filter(group_key=busy.group_key, names_key=busy.names_key)
    ]


def _rows(
    collection: Collection, clustering: Clustering, clusters: list[Cluster]
) -> list[dict[str, object]]:
    shown = {c.pk: [c.representative, *map(int, c.samples.split())] for c in clusters}
    found = Members(collection, clustering, {place for some in shown.values() for place in some})
    deciders = deciders_of(collection, {c: shown[c.pk] for c in clusters if not c.undecided})
    picks, rows = picks_in(collection, clusters), []
    for cluster in clusters:
        members = found.judged(cluster.kind, shown[cluster.pk], cluster.representative)
        rows.append(
            {
                "cluster": cluster,
                "members": with_differences(cluster.kind, members, against_first=False),
                "representative": next(iter(members), None),
                "deciders": deciders.get(cluster),
                "picks": picks[cluster],
                "more": cluster.size - len(members),
            }
        )
    return rows
