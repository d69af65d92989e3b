"""The histogram of similarities, and the search for a pasted text."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, Document
from dedupsite.catalog.pages import live_collection
from dedupsite.catalog.records import entries_at
from dedupsite.review.forms import SearchForm
from dedupsite.review.models import Clustering
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.views.pages import may_review, review_page

_COPIES_SHOWN = 5


@may_review
def texts(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    clustering = current_clustering(collection)
    form = SearchForm(request.POST if request.method == "POST" else None)
    found = None
    if form.is_valid():
        found = _found(collection, clustering, form.cleaned_data["text"]) if clustering else []
    return review_page(request, "texts", collection, title=_("Texts"), form=form, found=found)


def _found(collection: Collection, clustering: Clustering, pasted: str) -> list[dict[str, object]]:
    from dedupsite.review.clustering.boilerplate import excerpts
    from dedupsite.review.queue.search_texts import near_copies

    hits = near_copies(clustering, pasted)
    starts = excerpts(clustering, [hit.text for hit in hits])
    documents = Document.objects.filter(collection=collection).order_by("place")
    copies = {
        hit.text: list(
            documents.filter(text=hit.text).values_list("place", flat=True)[: _COPIES_SHOWN + 1]
        )
        for hit in hits
    }
    places = [place for some in copies.values() for place in some]
    entries = {entry.place: entry for entry in entries_at(collection, places)}
    return [
        {
            "hit": hit,
            "excerpt": starts.get(hit.text),
            "entries": [entries[p] for p in copies[hit.text][:_COPIES_SHOWN] if p in entries],
            "more": len(copies[hit.text]) > _COPIES_SHOWN,
        }
        for hit in hits
    ]
