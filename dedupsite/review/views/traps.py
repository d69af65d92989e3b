"""A collection's traps, what excluding one would do, and excluding it."""

from typing import cast

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.pages import live_collection
from dedupsite.catalog.records import has_responses
from dedupsite.review.analysis.site_job import MAX_LISTED_TRAPS
from dedupsite.review.decisions.traps import (
    exclude_trap,
    exclusions,
    has_unsearched_hosts,
    listed_traps,
)
from dedupsite.review.views.decisions import may_decide, telling_why_not
from dedupsite.review.views.pages import may_review, review_page
from filters.traps import CALENDAR
from filters.urls.canonical import host_of
from similarity.traps.find import without_traps


@may_review
def index(request: HttpRequest, pk: int) -> HttpResponse:
    collection, host = live_collection(pk), request.GET.get("host", "")
    traps = listed_traps(collection)
    listed = {row[2] for row in traps}
    return review_page(
        request,
        "traps",
        collection,
        title=_("Traps"),
        traps=[row for row in traps if host in ("", host_of(row[1].pattern))],
        cut=len(traps) == MAX_LISTED_TRAPS,
        none=without_traps(has_responses(collection)),
        unsearched=has_unsearched_hosts(collection),
        decisions=[each for each in exclusions(collection) if each not in listed],
    )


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
