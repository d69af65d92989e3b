"""A download that a job holds up waits on a page, which starts it when the list is whole."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _

from dedupsite.catalog.exports.downloads import file_name
from dedupsite.catalog.exports.readiness import NotReady
from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.exports.writers import export_pieces
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import render_page, say_why_not, text_download
from dedupsite.catalog.records.stream import ExportFailed

Download = tuple[Iterator[str] | Iterator[bytes], str]  # A file's pieces, and its name.


def download_when_ready(
    request: HttpRequest, collection: Collection, back: str, start: Callable[[datetime], Download]
) -> HttpResponseBase:
    """`start` gets the time when the download was first asked for, and may raise NotReady.

    After any other failure the user is sent `back`, and told why.
    """
    asked_at, query = _asked_at(request), request.GET.copy()
    is_waiting = bool(query.pop("waiting", None))
    query["asked"] = str(asked_at.timestamp())
    context: dict[str, object] = {"address": f"{request.path}?{query.urlencode()}", "back": back}
    try:
        pieces, name = start(asked_at)
    except NotReady as error:
        if not is_waiting:
            return redirect(f"{context['address']}&waiting=1")
        context |= {"job": error.job, "cause": str(error)}
    except ExportFailed as error:
        say_why_not(request, error)
        return redirect(back)
    else:
        if not is_waiting:
            return text_download(pieces, name)
        context["name"] = name
    page = render_page(request, "download", title=_("Download"), collection=collection, **context)
    page.status_code = 202
    return page


def table_download(table: Table, format_name: str, asked_at: datetime) -> Download:
    table.asked_at = asked_at
    return export_pieces(table, format_name), file_name(table, format_name)


def _asked_at(request: HttpRequest) -> datetime:
    """It stays the same while the page waits, or a crawler's new URLs would hold it up for ever."""
    with suppress(ValueError, OverflowError, OSError):
        asked_at = datetime.fromtimestamp(float(request.GET.get("asked", "")), UTC)
        return min(asked_at, timezone.now())
    return timezone.now()
