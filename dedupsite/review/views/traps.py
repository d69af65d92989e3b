"""A collection's traps, what excluding one would do, and excluding it."""

from typing import cast

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.pages import live_collection, may_change
from dedupsite.db.transactions import short_transaction
from dedupsite.review.clustering.findings import MOST_TRAPS
from dedupsite.review.clustering.requests import change_settings
from dedupsite.review.decisions.traps import exclude_trap, exclusions, listed_traps
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.views.decisions import may_decide, telling_why_not
from dedupsite.review.views.pages import may_review, review_page
from filters.traps import CALENDAR
from filters.urls.canonical import host_of
from similarity.traps.find import without_traps


@may_review
def index(request: HttpRequest, pk: int) -> HttpResponse:
    collection, host = live_collection(pk), request.GET.get("host", "")
    counts = clustering.page_counts if (clustering := current_clustering(collection)) else {}
    traps = listed_traps(collection)
    listed = {row[2] for row in traps}
    return review_page(
        request,
        "traps",
        collection,
        title=_("Traps"),
        traps=[row for row in traps if host in ("", host_of(row[1].pattern))],
        cut=len(traps) == MOST_TRAPS,
        none=counts and without_traps(bool(counts["responses"])),
        decisions=[each for each in exclusions(collection) if each not in listed],
    )


@require_POST
@may_review
@may_change
def search(request: HttpRequest, pk: int) -> HttpResponse:
    """A long list without responses is judged only on request."""
    with short_transaction():
        change_settings(lock_collection(live_collection(pk).pk).collection, pages=True)
    return redirect("admin:review_cluster_traps", pk=pk)


@may_review
def preview(request: HttpRequest, pk: int, trap_id: int) -> HttpResponse:
    collection = live_collection(pk)
    for key, trap, decision in listed_traps(collection):
        if key == str(trap_id):
            dated = trap.kind == CALENDAR and trap.high
            months = [f"{n // 12}-{n % 12 + 1:02}" for n in (trap.low, trap.high) if dated]
            context = {"key": key, "trap": trap, "decision": decision, "months": months}
            return review_page(request, "trap", collection, title=_("Trap"), **context)
    raise Http404


@require_POST
@may_review
@may_decide
def exclude(request: HttpRequest, pk: int, trap_id: int) -> HttpResponse:
    with telling_why_not(request):
        exclude_trap(live_collection(pk), str(trap_id), cast(User, request.user))
    return redirect("admin:review_cluster_traps", pk=pk)
