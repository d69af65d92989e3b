"""What the review's pages share."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme

from dedupsite.catalog.models import Collection
from dedupsite.review.models import Decision, Review
from dedupsite.review.queue.filters import decisions_under_way

may_review = permission_required(
    ["catalog.view_collection", "catalog.view_record", "review.view_cluster"], raise_exception=True
)


def review_page(
    request: HttpRequest, template: str, collection: Collection, **context: Any
) -> TemplateResponse:
    own = Decision.objects.filter(collection=collection, user=request.user.pk, undone_at=None)
    shared = {
        "collection": collection,
        "review": Review.objects.select_related("job", "analysis_job")
        .filter(collection=collection)
        .first(),
        "under_way": list(decisions_under_way(collection).select_related("job")),
        "latest": own.order_by("pk").last(),
    }
    return TemplateResponse(
        request, f"review/{template}.html", admin.site.each_context(request) | shared | context
    )


def go_back(request: HttpRequest, pk: int) -> HttpResponse:
    """Return to the page that the form was on, or else to the queue."""
    page = request.POST.get("next", "")
    if page.startswith("/") and url_has_allowed_host_and_scheme(page, None):
        return redirect(page)
    return redirect("admin:review_cluster_queue", pk=pk)
