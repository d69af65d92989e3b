"""One record's page, and finding it from a pasted URL."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.collections import CollectionBusy
from dedupsite.catalog.models import Duplicate, Forgotten
from dedupsite.catalog.pages import live_collection, may_browse, render_page
from dedupsite.catalog.records import visits_at
from dedupsite.catalog.records.documents import text_of
from dedupsite.catalog.records.entries import entries_at, record_address
from dedupsite.catalog.records.forget import forget_url
from dedupsite.db.cursors import page_of


@may_browse
def detail(request: HttpRequest, pk: int, place: int) -> HttpResponse:
    collection = live_collection(pk)
    found = entries_at(collection, [place])
    if not found:
        raise Http404
    entry = found[0]
    first = entries_at(collection, [entry.first.place])[0] if entry.first else entry
    repeats: QuerySet[Any] = Duplicate.objects.filter(keyspace=collection.keyspace_id)
    if entry.forgotten:
        repeats = Forgotten.objects.filter(collection=collection, place__gt=first.place)
    page = page_of([repeats.filter(first_place=first.place)], request.GET)
    titles = {"new": _("URL"), "duplicate": _("Duplicate"), "rejected": _("Rejected record")}
    if not entry.text:
        titles["new"] = _("Document")
    return render_page(
        request,
        "record",
        title=titles[entry.outcome.status],
        collection=collection,
        entry=entry,
        columns=entry.detail.columns.items(),
        first=first,
        response=visit.response
        if (visit := visits_at(collection, [first.place]).get(first.place))
        else None,
        document=text_of(pk, entry.text_number) if entry.text_number else None,
        page=page,
        sightings=([] if page.before else [first]) + entries_at(collection, page.ids),
    )


@require_POST
@permission_required("catalog.forget_record", raise_exception=True)
def forget(request: HttpRequest, pk: int, place: int) -> HttpResponse:
    try:
        forget_url(live_collection(pk).pk, place)
    except CollectionBusy:
        messages.error(
            request, _("The collection's rules are being changed. Try again after that.")
        )
    return redirect(record_address(pk, place))
