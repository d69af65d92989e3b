"""The advice as a whole: its effect, its list, and accepting it."""

from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.exports import NotReady, partial_uploads, unchanged
from dedupsite.catalog.pages import live_collection, may_browse, say_why_not, text_download
from dedupsite.catalog.records import MOST_URLS
from dedupsite.printable import printable_urls
from dedupsite.review.decisions.advice import accept_all
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.advised import clean_urls, effect_of
from dedupsite.review.queue.export import check_still_current, job_ahead_of_clusters
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.templatetags.review import progress_context
from dedupsite.review.views.decisions import may_decide, telling_why_not
from dedupsite.review.views.pages import may_review, review_page
from filters.batches import batched

_URLS_A_PIECE = 1000


@may_review
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    clustering = current_clustering(collection)
    judged = clustering and clustering.page_counts
    return review_page(
        request,
        "advice",
        collection,
        title=_("Advice"),
        clustering=clustering,
        effect=effect_of(collection, clustering) if clustering and judged else None,
        most=MOST_URLS,
    )


@may_review
def download(request: HttpRequest, pk: int) -> HttpResponse | StreamingHttpResponse:
    """The list that accepting it would leave."""
    collection = live_collection(pk)
    if job := job_ahead_of_clusters(collection):
        say_why_not(request, NotReady(job))
    clustering = current_clustering(collection)
    if job or clustering is None or not clustering.page_counts:
        return redirect("admin:review_cluster_advice", pk=pk)

    def pieces() -> Iterator[str]:
        with unchanged(collection, decided=True):
            for urls in batched(clean_urls(collection, clustering), _URLS_A_PIECE):
                yield printable_urls("\n".join(urls) + "\n")
        check_still_current(clustering)

    ending = "-partial.txt" if partial_uploads(collection, None) else ".txt"
    return text_download(pieces(), f"{collection.name}-clean{ending}")


@require_POST
@may_review
@may_decide
def accept(request: HttpRequest, pk: int) -> HttpResponse:
    own = {"user": request.user, "standing": "standing" in request.POST}
    decision = Decision(collection=live_collection(pk), action=Action.ADVICE, **own)
    with telling_why_not(request):
        accept_all(decision, request.POST.get("version", ""))
    return redirect("admin:review_cluster_advice", pk=pk)


@may_browse
def progress(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of an upload's or a collection's page that refreshes itself."""
    return TemplateResponse(request, "review/progress.html", progress_context(live_collection(pk)))
