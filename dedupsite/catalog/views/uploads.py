"""An upload's page, and what can be done from it."""

from functools import partial

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.exports.kept import DistinctUrls
from dedupsite.catalog.forms.collections import ExportForm
from dedupsite.catalog.forms.uploads import ReadingForm
from dedupsite.catalog.models import Dropped, Duplicate, Forgotten, Rejection, Upload, Url
from dedupsite.catalog.pages import live_upload, render_page
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.catalog.views.reading import preview
from dedupsite.catalog.waiting_downloads import download_when_ready, table_download
from dedupsite.db.cursors import page_of
from dedupsite.jobs import control

_MAY_CORRECT = ("catalog.view_record", "catalog.change_upload")


@permission_required("catalog.view_upload", raise_exception=True)
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    upload = live_upload(pk)
    collection = upload.collection
    lists = {
        "new": Url.objects.filter(keyspace=collection.keyspace_id),
        "duplicate": Duplicate.objects.filter(keyspace=collection.keyspace_id),
        "rejected": Rejection.objects.filter(collection=collection),
        "forgotten": Forgotten.objects.filter(collection=collection),
    }
    shown = request.GET.get("show", "")
    if shown not in lists:
        shown = next((status for status in lists if getattr(upload, status)), "new")
    page = page_of(upload.narrowed(lists[shown]), request.GET)
    correcting = upload.misread and request.user.has_perms(_MAY_CORRECT)
    return render_page(
        request,
        "upload",
        title=upload.name,
        upload=upload,
        collection=collection,
        partial_uploads=_partial_beside(upload),
        export_form=ExportForm(initial={"upload": pk}),
        others=_others_beside(upload),
        shown=shown,
        page=page,
        entries=entries_at(collection, page.ids),
        dropped=_dropped_of(upload),
        unforgotten=upload.new - upload.forgotten,
        forgotten=sum(part.count() for part in upload.narrowed(lists["forgotten"])),
        **preview(upload, ReadingForm(upload.options)) if correcting else {},
    )


@permission_required("catalog.view_upload", raise_exception=True)
def status(request: HttpRequest, pk: int) -> HttpResponse:
    """The part of the page that refreshes itself."""
    return TemplateResponse(request, "catalog/upload_status.html", {"upload": live_upload(pk)})


@permission_required(["catalog.view_upload", "catalog.view_record"], raise_exception=True)
def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    upload = live_upload(pk)
    start = partial(table_download, DistinctUrls(upload.collection, upload, "new"), "text")
    return download_when_ready(request, upload.collection, upload.get_absolute_url(), start)


@require_POST
@permission_required("catalog.change_upload", raise_exception=True)
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    upload = live_upload(pk)
    if not (upload.job and control.cancel(upload.job)):
        messages.warning(request, _("The import had already ended."))
    return redirect(upload)


@require_POST
@permission_required("catalog.change_upload", raise_exception=True)
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    upload = live_upload(pk)
    if not (upload.job and control.retry(upload.job)):
        messages.warning(request, _("Only a failed or cancelled import can be retried."))
    return redirect(upload)


@permission_required("catalog.delete_upload", raise_exception=True)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    upload = live_upload(pk)
    if request.method != "POST":
        title = _("Remove this upload?")
        return render_page(
            request, "upload_remove", title=title, upload=upload, collection=upload.collection
        )
    start_withdrawal(upload)
    messages.success(request, _("“%s” is being removed in the background.") % upload.name)
    return redirect("admin:index")


def _dropped_of(upload: Upload) -> int:
    """How many of its new URLs are off the clean list."""
    keyspace = upload.collection.keyspace
    parts = upload.narrowed(Dropped.objects.filter(keyspace=keyspace)) if keyspace.dropped else []
    return sum(part.count() for part in parts)


def _partial_beside(upload: Upload) -> list[Upload]:
    return list(upload.collection.uploads.partial().filter(pk__lt=upload.pk))


def _others_beside(upload: Upload) -> list[Upload]:
    """Those to compare it with: the earlier ones first, and the nearest of each."""
    whole = upload.collection.uploads.filter(finished_at__isnull=False).only(
        "name", "created_at", "collection"
    )
    return [
        *whole.filter(pk__lt=upload.pk).order_by("-pk")[:100],
        *whole.filter(pk__gt=upload.pk).order_by("pk")[:100],
    ]
