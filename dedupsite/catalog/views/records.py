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
from dedupsite.catalog.models import Collection, Duplicate, Forgotten, Host, host_key
from dedupsite.catalog.pages import live_collection, render_page
from dedupsite.catalog.records import visits_at
from dedupsite.catalog.records.documents import text_of
from dedupsite.catalog.records.entries import entries_at, find_url, record_address
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.views.collections import may_browse
from dedupsite.db.cursors import page_of
from dedupsite.language.wording import translate
from filters import InvalidURL
from filters.urls.canonical import host_of
from filters.urls.spelling import mask_credentials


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


# A POST keeps pasted passwords out of the address bar and logs, and takes URLs of any length.
@require_POST
@may_browse
def find(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    text = request.POST.get("q", "").strip()
    shown = {"text": mask_credentials(text)[:200]}
    if host := _host_named(collection, text):
        return redirect("admin:catalog_collection_host", pk=pk, host_key=host.host_key)
    try:
        place = find_url(collection, text)
    except InvalidURL as error:
        reason = {"reason": translate(error)}
        messages.error(request, _("“%(text)s” is not a URL: %(reason)s.") % (shown | reason))
        return redirect(collection)
    if place is None:
        messages.warning(request, _("“%(text)s” is not in this collection.") % shown)
        return redirect(collection)
    return redirect(record_address(pk, place))


def _host_named(collection: Collection, text: str) -> Host | None:
    if any(mark in text for mark in "/?#@"):
        return None
    try:
        key = host_key(host_of(collection.rules.canonical(f"https://{text}")))
    except InvalidURL:
        return None
    return Host.objects.filter(keyspace=collection.keyspace_id, host_key=key).first()
