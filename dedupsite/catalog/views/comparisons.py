"""Comparing an upload with another, and the lists of what changed."""

from itertools import chain, islice

from django.contrib.auth.decorators import permission_required
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.exports.comparisons import (
    ChangeTable,
    changes_after,
    is_current,
    start_comparison,
)
from dedupsite.catalog.exports.downloads import file_name
from dedupsite.catalog.exports.writers import export_pieces
from dedupsite.catalog.models import Comparison
from dedupsite.catalog.pages import live_upload, render_page, say_why_not, text_download
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.db import cursors
from similarity.changes.kinds import CHANGES, UNCHANGED

may_compare = permission_required(
    ["catalog.view_collection", "catalog.view_upload", "catalog.view_record"], raise_exception=True
)


@require_POST
@may_compare
def start(request: HttpRequest, pk: int) -> HttpResponse:
    """Whichever came first is the old side."""
    upload, (other_id,) = live_upload(pk), cursors.key_of(request.POST.get("other"), 1) or (0,)
    other = get_object_or_404(upload.collection.uploads.exclude(pk=pk), pk=other_id)
    try:
        return redirect(start_comparison(*sorted((upload, other), key=lambda each: each.pk)))
    except ExportFailed as error:
        say_why_not(request, error)
        return redirect(upload)


@may_compare
def detail(request: HttpRequest, pk: int, comparison_id: int) -> HttpResponse:
    comparison = _comparison(pk, comparison_id)
    context: dict[str, object] = {"comparison": comparison, "collection": comparison.new.collection}
    if counts := comparison.counts:
        shown = request.GET.get("show", "")
        if shown not in CHANGES:
            shown = next((change for change in CHANGES if counts[change]), UNCHANGED)
        ranks = range(1, counts[shown] + 1)

        def beyond(cursor: cursors.Key | None, backward: bool, most: int) -> list[cursors.Key]:
            rank = max(0, cursor[0] if cursor else 0)
            some = ranks[: max(0, rank - 1)][::-1] if backward else ranks[rank:]
            return [(each,) for each in some[:most]]

        page = cursors.page_from(beyond, request.GET, 1)
        rows = changes_after(comparison, shown, page.ids[0] - 1) if page.ids else ()
        context |= {
            "counts": [(change, counts[change]) for change in CHANGES],
            "shown": shown,
            "page": page,
            "rows": list(islice(rows, len(page.ids))),
            "outdated": not is_current(comparison),
        }
    return render_page(request, "comparison", title=_("Changes"), **context)


@may_compare
def download(
    request: HttpRequest, pk: int, comparison_id: int
) -> HttpResponse | StreamingHttpResponse:
    comparison, shown = _comparison(pk, comparison_id), request.GET.get("show")
    if not comparison.counts:
        raise Http404
    chosen = [shown] if shown in CHANGES else [change for change in CHANGES if change != UNCHANGED]
    changes = chain.from_iterable(changes_after(comparison, change, 0) for change in chosen)
    what = chosen[0] if len(chosen) == 1 else "changes"
    table = ChangeTable(comparison.new.collection, comparison.new, what, changes=changes)
    format_name = "jsonl" if request.GET.get("format") == "jsonl" else "csv"
    try:
        return text_download(export_pieces(table, format_name), file_name(table, format_name))
    except ExportFailed as error:
        say_why_not(request, error)
        return redirect(comparison)


def _comparison(upload_id: int, comparison_id: int) -> Comparison:
    return get_object_or_404(live_upload(upload_id).comparisons.all(), pk=comparison_id)
