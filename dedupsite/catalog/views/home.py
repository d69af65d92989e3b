"""The dashboard: the upload box, recent uploads and each collection's totals."""

from importlib.resources import files
from typing import Any, cast

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.datastructures import MultiValueDict
from django.views.decorators.http import require_POST

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.forms.uploads import UploadForm
from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.uploads.accept import add_upload, too_large
from dedupsite.jobs.models import Job
from dedupsite.jobs.submissions import once

_SHOWN = 10
_EXAMPLE = "example"


def dashboard(request: HttpRequest) -> dict[str, Any]:
    user = cast(User, request.user)
    own = Upload.objects.live().filter(user=user).exclude(collection__name=_EXAMPLE)
    own_latest = own.values_list("collection__name", flat=True).last()
    name = request.GET.get("collection") or own_latest or "default"
    return {
        **_activity(),
        "form": UploadForm(user, initial={"collection": name}),
        "names": Collection.objects.live().order_by("-pk").values_list("name", flat=True)[:200],
        "upload_limit": settings.MAX_UPLOAD_BYTES,
        "too_large": too_large(),
    }


def activity(request: HttpRequest) -> HttpResponse:
    """The part of the dashboard that refreshes itself. It shows each user what they may view."""
    return TemplateResponse(request, "catalog/activity.html", _activity())


@permission_required("catalog.add_upload", raise_exception=True)
@once
def add(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("admin:index")
    return _accept(request, request.POST, request.FILES)


@require_POST
@permission_required("catalog.add_upload", raise_exception=True)
@once
def add_example(request: HttpRequest) -> HttpResponse:
    content = files("dedupsite.catalog").joinpath("example.txt").read_bytes()
    example = MultiValueDict({"file": [ContentFile(content, "example.txt")]})
    return _accept(request, {"collection": _EXAMPLE}, example)


def _accept(request: HttpRequest, data: QueryDict | dict[str, str], sent: Any) -> HttpResponse:
    user = cast(User, request.user)
    form = UploadForm(user, data, sent)
    if not form.is_valid():
        page = admin.site.index(request, {"form": form})
        page.status_code = 400
        return page
    collection = get_or_create_collection(
        form.cleaned_data["collection"], purpose=form.cleaned_data["purpose"] or "pages"
    )
    upload, sent_files = None, form.cleaned_data["file"]
    for file in sent_files:
        upload = add_upload(collection, file, file.name, user=user)
    if upload and len(sent_files) == 1 and user.has_perm("catalog.view_upload"):
        return redirect(upload)
    if user.has_perms(["catalog.view_collection", "catalog.view_record"]):
        return redirect(collection)
    return redirect("admin:index")


def _activity() -> dict[str, Any]:
    return {
        "uploads": Upload.objects.live()
        .select_related("collection", "job")
        .order_by("-pk")[:_SHOWN],
        "collections": Collection.objects.with_totals().order_by("-pk")[: 5 * _SHOWN],
        "busy": Job.objects.unfinished().exists(),
    }
