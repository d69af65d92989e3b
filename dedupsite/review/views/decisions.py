"""Deciding, undoing, and the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.collections import CollectionBusy, CollectionUnusable
from dedupsite.catalog.models import Pair
from dedupsite.catalog.pages import live_collection
from dedupsite.catalog.records import entries_at
from dedupsite.db.cursors import page_of
from dedupsite.language.wording import translate
from dedupsite.review.decisions.bulk import decide_in_bulk, decide_ticked
from dedupsite.review.decisions.decide import decide
from dedupsite.review.decisions.undo import undo
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.forms import DecisionForm, FilterForm
from dedupsite.review.models import Decision
from dedupsite.review.views.pages import go_back, may_review, review_page

may_decide = permission_required("review.add_decision", raise_exception=True)


@require_POST
@may_review
@may_decide
def decide_cluster(request: HttpRequest, pk: int, cluster_id: int) -> HttpResponse:
    collection, form = live_collection(pk), DecisionForm(request.POST)
    with telling_why_not(request):
        _require_valid(form)
        decision = form.decision(collection=collection, user=request.user)
        version = request.POST.get("version", "")
        for pick in decide(decision, cluster_id, version, form.place):
            messages.warning(request, render_to_string("review/pick.html", {"pick": pick}))
    return go_back(request, pk)


@require_POST
@may_review
@may_decide
def decide_all(request: HttpRequest, pk: int) -> HttpResponse:
    collection, form, chosen = (
        live_collection(pk),
        DecisionForm(request.POST),
        FilterForm(request.GET),
    )
    with telling_why_not(request):
        _require_valid(form, chosen)
        decision = form.decision(collection=collection, user=request.user)
        undecided = replace(chosen.filter(), state="")
        version = request.POST.get("version", "")
        if "ticked" in request.POST:
            decide_ticked(decision, chosen.filter(), form.cleaned_data["cluster"])
        else:
            decide_in_bulk(decision, undecided, version, form.place)
    return go_back(request, pk)


@require_POST
@may_review
@permission_required("review.change_decision", raise_exception=True)
def undo_decision(request: HttpRequest, pk: int, decision_id: int) -> HttpResponse:
    decision = get_object_or_404(Decision, pk=decision_id, collection=live_collection(pk))
    with telling_why_not(request):
        undo(decision, cast(User, request.user))
        messages.success(request, _("Undone: %s.") % decision)
    return go_back(request, pk)


@may_review
def log(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    decisions = Decision.objects.filter(collection=collection)
    if "standing" in request.GET:
        decisions = decisions.filter(standing=True, undone_at=None)
    page = page_of([decisions], request.GET, ("id",), descending=True)
    shown = decisions.filter(pk__in=page.ids).select_related("user", "undone_by", "job")
    return review_page(
        request, "log", collection, title=_("Decisions"), page=page, decisions=shown.order_by("-pk")
    )


@may_review
def detail(request: HttpRequest, pk: int, decision_id: int) -> HttpResponse:
    collection = live_collection(pk)
    decision = get_object_or_404(Decision, pk=decision_id, collection=collection)
    pairs = Pair.objects.filter(collection=collection, decision=decision_id).distinct()
    page = page_of([pairs], request.GET)
    return review_page(
        request,
        "decision",
        collection,
        title=_("Decision %d") % decision.pk,
        decisions=[decision],
        page=page,
        entries=entries_at(collection, page.ids),
    )


def _require_valid(*forms: Form) -> None:
    for form in forms:
        for errors in form.errors.values():
            raise Refused(errors[0])


@contextmanager
def telling_why_not(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        messages.error(request, error.messages[0])
    except CollectionUnusable as error:
        messages.error(request, translate(error))
    except Refused as refusal:
        messages.error(request, render_to_string("review/refusal.html", {"refusal": refusal}))
    except CollectionBusy:
        messages.error(
            request, _("The collection's rules are being changed. Try again after that.")
        )
