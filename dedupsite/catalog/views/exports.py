"""Exports: small ones are sent at once, and large ones become downloads."""

from contextlib import suppress
from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.export_kinds import WrongFormat, format_for
from dedupsite.catalog.exports.downloads import delete_export, file_name, opened_file, start_export
from dedupsite.catalog.exports.readiness import NotReady, Outdated
from dedupsite.catalog.exports.tables import Table, table_of
from dedupsite.catalog.exports.writers import write_table
from dedupsite.catalog.forms.collections import ExportForm
from dedupsite.catalog.models import Collection, Export, Upload
from dedupsite.catalog.pages import (
    live_collection,
    may_browse,
    narrowed_address,
    render_page,
    say_why_not,
)
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.catalog.scope_field import selection_in
from dedupsite.dedup.scope import InvalidScope
from dedupsite.jobs.submissions import once
from filters.temporary import temporary_file

SMALL = 10_000  # records


@may_browse
@once
def index(request: HttpRequest, pk: int) -> HttpResponseBase:
    collection = live_collection(pk)
    form = ExportForm(request.POST or None)
    if not form.is_bound:
        return _page(request, collection, form)
    is_valid, given = form.is_valid(), selection_in(request.POST)
    upload_id = form.cleaned_data.get("upload")
    upload = get_object_or_404(Upload, pk=upload_id, collection=pk) if upload_id else None
    try:
        if not is_valid:
            raise WrongFormat(_("Choose what to export, and a format."))
        scope = Selection(collection, given).to_json()
        table = table_of(collection, upload, form.cleaned_data["what"], scope)
        return _export(request, table, format_for(table.what, form.cleaned_data["format"]))
    except (ExportFailed, InvalidScope, WrongFormat) as error:
        say_why_not(request, error)
        # Back to the form that asked, so that another try is for the same records.
        return redirect(upload or (narrowed_address(collection, given) if given else request.path))


def _page(request: HttpRequest, collection: Collection, form: ExportForm) -> HttpResponseBase:
    exports = list(collection.exports.select_related("job", "user").order_by("-pk")[:100])
    return render_page(
        request,
        "collection_exports",
        title=collection.name,
        collection=collection,
        tab="exports",
        export_form=form,
        exports=exports,
        awaited=request.GET.get("start"),
        busy=any(export.job and export.job.unfinished for export in exports),
    )


@may_browse
def download(request: HttpRequest, pk: int, export_id: int) -> HttpResponseBase:
    collection = live_collection(pk)
    export = get_object_or_404(collection.exports.exclude(file=""), pk=export_id)
    if file := opened_file(export):
        return FileResponse(file, as_attachment=True, filename=export.name)
    messages.error(request, _("That export's file is no longer in the file storage. Export again."))
    page = _page(request, collection, ExportForm())
    page.status_code = 404
    return page


@require_POST
@may_browse
def delete(request: HttpRequest, pk: int, export_id: int) -> HttpResponseBase:
    export = get_object_or_404(Export, pk=export_id, collection=live_collection(pk))
    if export.user != request.user and not request.user.has_perm("catalog.change_collection"):
        raise PermissionDenied
    delete_export(export)
    return redirect("admin:catalog_collection_exports", pk=pk)


def _export(request: HttpRequest, table: Table, format_name: str) -> HttpResponseBase:
    # A sitemap is listed with its summary, which a file that is sent at once could not show.
    if table.work <= SMALL and format_name != "sitemap":
        with suppress(NotReady, Outdated):  # A job can wait, as a request cannot.
            return _at_once(table, format_name)
    export = start_export(table, format_name, cast(User, request.user))
    messages.info(request, _("The download starts by itself when it is ready."))
    return redirect(f"{request.path}?start={export.pk}")


def _at_once(table: Table, format_name: str) -> FileResponse:
    file = temporary_file(settings.HOME)  # The response closes it.
    try:
        write_table(table, format_name, file)
        if table.note:
            raise ExportFailed(table.note)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    name = file_name(table, format_name)
    return FileResponse(file, as_attachment=True, filename=name)
