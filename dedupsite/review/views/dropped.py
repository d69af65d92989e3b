"""What is off the clean list and why, and keeping one of those URLs."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.models import Dropped
from dedupsite.catalog.pages import live_collection, may_browse
from dedupsite.catalog.records import entries_at
from dedupsite.db.cursors import page_of
from dedupsite.review.analysis.summary import summary_of
from dedupsite.review.decisions.keep_url import keep_url
from dedupsite.review.templatetags.review import progress_context
from dedupsite.review.views.decisions import may_decide, telling_why_not
from dedupsite.review.views.pages import go_back, may_review, review_page


@may_review
def index(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    page = page_of([Dropped.objects.filter(keyspace=collection.keyspace_id)], request.GET)
    return review_page(
        request,
        "dropped",
        collection,
        title=_("Dropped URLs"),
        summary=None if page.before else summary_of(collection),
        page=page,
        entries=entries_at(collection, page.ids),
    )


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
