"""What the pages about a collection share."""

from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from django.contrib import admin, messages
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.utils.http import content_disposition_header
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.catalog.scope_field import query_pairs
from dedupsite.language.wording import translate

SWITCH_LABELS = {
    "trackers": _("Trackers: utm_*, gclid, fbclid, spm and the like"),
    "sessions": _("Session ids, ;jsessionid= too"),
    "scheme": _("http or https"),
    "www": _("A leading www."),
    "trailing-slash": _("A trailing slash"),
    "index-files": _("Index files, such as index.html"),
    "path-case": _("Letter case in the path"),
    "routes": _("Routes: #/… and #!…"),
}
PURPOSE_LABELS = {
    "pages": _("One URL for each page (SEO, archiving, crawling)"),
    "content": _("Only content, without lists and forms (search indexes, data sets)"),
    "endpoints": _("One URL for each endpoint (testing)"),
}

may_browse = permission_required(
    ["catalog.view_collection", "catalog.view_record"], raise_exception=True
)
may_change = permission_required("catalog.change_collection", raise_exception=True)


def render_page(request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
    return TemplateResponse(
        request, f"catalog/{template}.html", {**admin.site.each_context(request), **context}
    )


def live_collection(pk: int) -> Collection:
    return get_object_or_404(Collection.objects.live().with_totals(), pk=pk)


def live_upload(pk: int) -> Upload:
    return get_object_or_404(Upload.objects.live().select_related("collection", "job"), pk=pk)


def narrowed_address(collection: Collection, given: Mapping[str, Any]) -> str:
    return f"{collection.get_absolute_url()}?{urlencode(query_pairs(given))}"


def text_download(pieces: Iterator[str] | Iterator[bytes], name: str) -> StreamingHttpResponse:
    """If the pieces end in an error, the connection is cut, and the client knows of the failure."""
    response = StreamingHttpResponse(pieces, content_type="text/plain; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response


def say_why_not(request: HttpRequest, error: ValueError | ExportFailed) -> None:
    messages.error(request, capfirst(translate(error)))
