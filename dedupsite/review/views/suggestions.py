"""The page of suggested rules, and its buttons."""

from typing import Any

from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import SWITCH_LABELS, live_collection, may_change
from dedupsite.catalog.records import entries_at
from dedupsite.catalog.rules import start_preview
from dedupsite.db.cursors import page_of
from dedupsite.jobs.submissions import once
from dedupsite.review.models import Search, Suggestion
from dedupsite.review.suggestions import accept
from dedupsite.review.suggestions.search import request_search
from dedupsite.review.views.pages import may_review

_EXAMPLES = ("examples", "counter_examples")


@may_review
def index(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    lists = {
        "open": accept.open_suggestions(collection),
        "accepted": accept.accepted_suggestions(collection),
        "dismissed": accept.unaccepted_suggestions(collection).filter(dismissed=True),
    }
    shown = request.GET["show"] if request.GET.get("show") in lists else "open"
    page = page_of([lists[shown]], request.GET, ("saves", "id"), descending=True)
    found = Suggestion.objects.in_bulk(page.ids)
    search = Search.objects.select_related("job").filter(collection=collection).first()
    context = {
        "title": _("Suggested rules"),
        "collection": collection,
        "searched": bool(search),
        "job": search and search.job,
        "shown": shown,
        "counts": {name: rows.count() for name, rows in lists.items()},
        "page": page,
        "verified": [str(pk) for pk, each in found.items() if not each.evidence["hint"]],
        "rows": _rows(collection, [found[pk] for pk in page.ids if pk in found]),
    }
    context |= admin.site.each_context(request)
    return TemplateResponse(request, "review/suggestions.html", context)


def _rows(collection: Collection, suggestions: list[Suggestion]) -> list[dict[str, Any]]:
    places = {
        place
        for suggestion in suggestions
        for kind in _EXAMPLES
        for example in suggestion.evidence[kind]
        for place in example
    }
    entries = {entry.place: entry for entry in entries_at(collection, sorted(places))}
    return [
        {"suggestion": suggestion, "switch": SWITCH_LABELS.get(suggestion.switch)}
        | {
            kind: [
                [entries[place] for place in example]
                for example in suggestion.evidence[kind]
                if all(place in entries for place in example)  # Unless they were removed since.
            ]
            for kind in _EXAMPLES
        }
        for suggestion in suggestions
    ]


@require_POST
@may_review
@may_change
@once
def act(request: HttpRequest, pk: int) -> HttpResponse:
    """The button's name is the action, and its value the ids of the suggestions."""
    collection = live_collection(pk)
    names = ("search", "accept", "retract", "dismiss", "restore", "preview")
    if not (action := next((name for name in names if name in request.POST), None)):
        raise Http404
    ids = [int(n) for n in request.POST[action].split()[:1000] if n.isdecimal() and len(n) < 19]
    chosen = Suggestion.objects.filter(collection=collection, pk__in=ids)
    if action == "search":
        request_search(pk)
    elif len(chosen) < max(1, len({*ids})):
        messages.warning(request, _("The suggestions have changed meanwhile, so nothing was done."))
    elif action == "preview":
        job = start_preview(collection, collection.rules.union(*(each.rules for each in chosen)))
        return redirect("admin:catalog_collection_preview", pk=pk, job_id=job.pk)
    elif action in ("accept", "retract"):
        (accept.accept if action == "accept" else accept.retract)(pk, chosen)
    else:
        chosen.update(dismissed=action == "dismiss")
    return redirect("admin:review_cluster_suggestions", pk=pk)
