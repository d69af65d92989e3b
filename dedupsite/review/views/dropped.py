"""What is off the clean list and why, and keeping one of those URLs."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.models import Dropped, UrlVerdict
from dedupsite.catalog.pages import live_collection, may_browse
from dedupsite.catalog.records import entries_at
from dedupsite.db.cursors import page_of
from dedupsite.review.analysis.summary import summary_of
from dedupsite.review.decisions.keep_url import keep_url
from dedupsite.review.templatetags.review import progress_context
from dedupsite.review.views.decisions import may_decide, telling_why_not
from dedupsite.review.views.pages import go_back, may_review, review_page
from similarity.pages.kinds import KINDS


@may_review
def index(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    kind = given if (given := request.GET.get("kind", "")) in KINDS else ""
    page = page_of([_dropped(collection.keyspace_id, kind)], request.GET)
    return review_page(
        request,
        "dropped",
        collection,
        title=_("Dropped URLs"),
        summary=None if page.before or kind else summary_of(collection),
        kinds=KINDS,
        kind=kind,
        page=page,
        entries=entries_at(collection, page.ids),
    )


def _dropped(keyspace: int, kind: str) -> QuerySet[Any]:
    dropped = Dropped.objects.filter(keyspace=keyspace)
    if not kind:
        return dropped
    is_dropped = Exists(dropped.filter(place=OuterRef("place")))
    return UrlVerdict.objects.filter(is_dropped, keyspace=keyspace, kind=kind)


@require_POST
@may_review
@may_decide
def keep(request: HttpRequest, pk: int, place: int) -> HttpResponse:
    with telling_why_not(request):
        keep_url(live_collection(pk), place, cast(User, request.user))
        messages.success(request, _("The URL is back on the clean list."))
    return go_back(request, pk)


@may_browse
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of an upload's or a collection's page that refreshes itself."""
    return TemplateResponse(request, "review/progress.html", progress_context(live_collection(pk)))
