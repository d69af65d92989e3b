"""Shows how an upload's file is understood, and reads it again in another way."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.contrib.auth.decorators import permission_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from dedupsite.catalog.forms.uploads import ReadingForm
from dedupsite.catalog.models import Upload
from dedupsite.catalog.pages import live_upload, render_page
from dedupsite.catalog.uploads.accept import first_batches
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.dedup.keys import key_batch
from dedupsite.dedup.outcomes import Outcome, Sighting
from dedupsite.readers import InputError, Reading, ReadOptions
from filters.messages import names_an_option

_ROWS = 10
_TABLES = ("csv", "xlsx", "parquet")
_ENCODINGS = ("utf-8", "utf-16", "gb18030", "big5", "windows-1252")


@permission_required(["catalog.view_upload", "catalog.view_record"], raise_exception=True)
def correct(request: HttpRequest, pk: int) -> HttpResponse:
    upload = live_upload(pk)
    if request.method == "POST" and not request.user.has_perm("catalog.change_upload"):
        raise PermissionDenied
    if upload.day:
        messages.info(request, _("These URLs came through the API, so there is no file to read."))
        return redirect(upload)
    form = ReadingForm(request.POST or request.GET or upload.options)
    if request.method == "POST" and "show" in request.GET:
        typed = {name: request.POST.get(name, "") for name in form.fields}
        return redirect(f"{request.path}?{urlencode(typed)}")
    context = preview(upload, form)
    if request.method == "POST" and context["rows"]:
        if not start_withdrawal(upload, then_read=form.options()):
            messages.warning(request, _("This upload is being taken out already."))
        return redirect(upload)
    title = _("How %s is read") % upload.name
    return render_page(
        request, "reading", title=title, upload=upload, collection=upload.collection, **context
    )


def preview(upload: Upload, form: ReadingForm) -> dict[str, Any]:
    """What a page needs in order to show the form's boxes, and the file as they have it read."""
    reading, rows, fault = Reading(), [], ""
    if form.is_valid():
        try:
            rows = _first_rows(upload, form.options(), reading)
        except InputError as error:
            fault = str(error)
        except FileNotFoundError:
            fault = _("the uploaded file is no longer in the file storage")
    if reading.columns and reading.format in _TABLES:
        form.offer_columns(reading.columns)
    return {
        "form": form,
        "reading": reading,
        "rows": rows,
        "fault": fault,
        "is_question": names_an_option(fault),
        "encodings": _ENCODINGS,
    }


def _first_rows(upload: Upload, options: ReadOptions, reading: Reading) -> list[Outcome]:
    with upload.file.open("rb") as file:
        batches = first_batches(file, options, reading, _ROWS)
    rules, rows = upload.collection.rules, []
    for batch in batches:
        key_batch(batch, rules, options.base)
        for index in range(min(_ROWS, len(batch))):
            sighting = Sighting.in_batch(upload.name, batch, index, options.base)
            rows.append(Outcome(sighting, rules, rejection=batch.rejections.get(index)))
    return rows[:_ROWS]
