"""What every page of the catalog shares."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header

from dedupsite.catalog.models import Collection, Upload


def render_page(request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, f"catalog/{template}.html", {**admin.site.each_context(request), **context}
    )


def live_collection(pk: int) -> Collection:
    return get_object_or_404(Collection.objects.live().with_totals(), pk=pk)


def live_upload(pk: int) -> Upload:
    return get_object_or_404(Upload.objects.live().select_related("collection", "job"), pk=pk)


def text_download(pieces: Iterator[str], name: str) -> StreamingHttpResponse:
    response = StreamingHttpResponse(pieces, content_type="text/plain; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response
