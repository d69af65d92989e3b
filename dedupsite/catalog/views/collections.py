"""Browsing a collection: its URLs in order, by repeats and by host."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.exports.readiness import partial_uploads, unjudged_sites
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Collection, Host, Repeat, Url
from dedupsite.catalog.pages import (
    live_collection,
    may_browse,
    render_page,
)
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.scope_field import selection_in
from dedupsite.catalog.views.search import form_of, narrowed
from dedupsite.catalog.waiting_downloads import Download, download_when_ready, table_download
from dedupsite.db.cursors import page_of


@may_browse
def urls(request: HttpRequest, pk: int, host_key: int | None = None) -> HttpResponse:
    collection = live_collection(pk)
    given = selection_in(request.GET)
    if given and host_key is None:
        return narrowed(request, collection, given)
    rows, host = Url.objects.filter(keyspace=collection.keyspace_id), None
    if host_key is not None:
        host = get_object_or_404(Host, keyspace=collection.keyspace_id, host_key=host_key)
        rows = rows.filter(host_key=host.host_key)
    page = page_of([rows], request.GET)
    entries = entries_at(collection, page.ids)
    tab = "hosts" if host else "urls"
    context = form_of({}) | {"host": host, "is_narrowed": bool(host)}
    return _tab(request, collection, "urls", tab=tab, page=page, entries=entries, **context)


@may_browse
def repeated(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    rows = Repeat.objects.filter(keyspace=collection.keyspace_id)
    page = page_of([rows], request.GET, ("duplicates", "place"), descending=True)
    entries = entries_at(collection, page.ids)
    return _tab(request, collection, "urls", tab="repeated", page=page, entries=entries)


@may_browse
def hosts(request: HttpRequest, pk: int) -> HttpResponse:
    collection = live_collection(pk)
    rows = Host.objects.filter(keyspace=collection.keyspace_id)
    page = page_of([rows], request.GET, ("urls", "host_key"), descending=True)
    shown = rows.filter(host_key__in=page.ids).order_by("-urls", "-host_key")
    return _tab(request, collection, "hosts", tab="hosts", page=page, hosts=shown)


@may_browse
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    collection = live_collection(pk)

    def start(asked_at: datetime) -> Download:
        pieces, _name = table_download(table_of(collection, None, "kept"), "text", asked_at)
        is_partial = partial_uploads(collection, None) or unjudged_sites(collection)
        return pieces, collection.name + ("-partial.txt" if is_partial else ".txt")

    return download_when_ready(request, collection, collection.get_absolute_url(), start)


@permission_required("catalog.delete_collection", raise_exception=True)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    """In place of the stock page, which would load every row that it is about to delete."""
    collection = live_collection(pk)
    if request.method != "POST":
        title = _("Delete this collection?")
        return render_page(request, "collection_delete", title=title, collection=collection)
    start_deletion(collection)
    messages.success(request, _("“%s” is being deleted in the background.") % collection.name)
    return redirect("admin:index")


def _tab(request: HttpRequest, collection: Collection, name: str, **context: Any) -> HttpResponse:
    return render_page(
        request, f"collection_{name}", title=collection.name, collection=collection, **context
    )
