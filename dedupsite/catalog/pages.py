"""What every page of the catalog shares."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.utils.text import capfirst

from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.language.wording import translate


def render_page(request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, f"catalog/{template}.html", {**admin.site.each_context(request), **context}
    )


def live_collection(pk: int) -> Collection:
    return get_object_or_404(Collection.objects.live().with_totals(), pk=pk)


def live_upload(pk: int) -> Upload:
    return get_object_or_404(Upload.objects.live().select_related("collection", "job"), pk=pk)


def text_download(pieces: Iterator[str] | Iterator[bytes], name: str) -> StreamingHttpResponse:
    """If the pieces end in an error, the connection is cut, and the client knows of the failure."""
    response = StreamingHttpResponse(pieces, content_type="text/plain; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


def say_why_not(request: HttpRequest, error: ExportFailed) -> None:
    messages.error(request, capfirst(translate(error)))
