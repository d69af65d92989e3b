"""Comparing an upload with another, and the lists of what changed."""

from functools import partial
from itertools import chain, islice
from typing import Any

from django.contrib.auth.decorators import permission_required
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.exports.change_lists import (
    BY_PAGE,
    BY_SITE,
    BY_URL,
    SITE_WIDE,
    ChangeTable,
    changes_after,
    counts_by,
)
from dedupsite.catalog.exports.comparisons import COMPARISON_FORMAT, is_current, start_comparison
from dedupsite.catalog.ignored_text import save_ignored_text
from dedupsite.catalog.marked_words import marked_diff
from dedupsite.catalog.models import Comparison
from dedupsite.catalog.pages import live_upload, may_change, render_page, say_why_not
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.catalog.waiting_downloads import download_when_ready, table_download
from dedupsite.db import cursors
from similarity.changes.kinds import CHANGES, UNCHANGED

# How many site-wide changes are open and how many are on the page, and aliases of one row.
OPEN_SITE_CHANGES, MAX_SITE_CHANGES, MAX_ALIASES = 3, 50, 20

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
    return _page(request, _comparison(pk, comparison_id))


@require_POST
@may_compare
@may_change
def ignore_text(request: HttpRequest, pk: int, comparison_id: int) -> HttpResponse:
    """Save the collection's text to ignore, and compare these two again."""
    comparison, typed = _comparison(pk, comparison_id), request.POST.get("patterns", "")
    try:
        save_ignored_text(comparison.new.collection_id, typed.replace("\r", "\n").split("\n"))
    except ValidationError as error:
        return _page(request, comparison, typed=typed, refusal=error.messages[0])
    try:
        return redirect(start_comparison(comparison.old, live_upload(pk)))
    except ExportFailed as error:
        say_why_not(request, error)
        return redirect(comparison)


def _page(request: HttpRequest, comparison: Comparison, **form: str) -> HttpResponse:
    collection = comparison.new.collection
    context: dict[str, Any] = {"comparison": comparison, "collection": collection}
    context |= {"typed": "\n".join(collection.ignored_text), **form}
    if comparison.counts:
        context |= _list(request, comparison) | _site_changes(comparison)
        context["outdated"] = not is_current(comparison)
        context["is_old_format"] = comparison.format < COMPARISON_FORMAT
    return render_page(request, "comparison", title=_("Changes"), **context)


def _list(request: HttpRequest, comparison: Comparison) -> dict[str, Any]:
    by = BY_PAGE if comparison.page_counts and request.GET.get("by") != BY_URL else BY_URL
    counts, shown = counts_by(comparison, by), request.GET.get("show", "")
    assert counts
    if shown not in CHANGES:
        shown = next((change for change in CHANGES if counts[change]), UNCHANGED)
    ranks = range(1, counts[shown] + 1)

    def beyond(cursor: cursors.Key | None, backward: bool, most: int) -> list[cursors.Key]:
        rank = max(0, cursor[0] if cursor else 0)
        some = ranks[: max(0, rank - 1)][::-1] if backward else ranks[rank:]
        return [(each,) for each in some[:most]]

    page = cursors.page_from(beyond, request.GET, 1)
    rows = changes_after(comparison, shown, page.ids[0] - 1, by) if page.ids else ()
    return {
        "by": by,
        "counts": [(change, counts[change]) for change in CHANGES],
        "shown": shown,
        "page": page,
        "rows": [
            row
            | {"marked": marked_diff(row.get("diff", ()))}
            | {"shown_aliases": row.get("aliases", [])[:MAX_ALIASES]}
            for row in islice(rows, len(page.ids))
        ],
    }


def _site_changes(comparison: Comparison) -> dict[str, Any]:
    if not comparison.site_changes:
        return {}
    some = list(islice(changes_after(comparison, SITE_WIDE, 0, BY_SITE), MAX_SITE_CHANGES))
    for change in some:
        sides = ("-", change["old"]), ("+", change["new"])
        change["marked"] = marked_diff([f"{sign} {text}" for sign, text in sides if text])
    return {
        "open_changes": some[:OPEN_SITE_CHANGES],
        "folded_changes": some[OPEN_SITE_CHANGES:],
        "has_more_changes": comparison.site_changes > len(some),
    }


@may_compare
def download(request: HttpRequest, pk: int, comparison_id: int) -> HttpResponseBase:
    comparison, shown = _comparison(pk, comparison_id), request.GET.get("show")
    by = request.GET.get("by", BY_URL)
    if by not in (BY_URL, BY_PAGE, BY_SITE) or not counts_by(comparison, by):
        raise Http404
    if by == BY_SITE:
        chosen, what = [SITE_WIDE], "site-changes"
    else:
        chosen = [shown] if shown in CHANGES else [each for each in CHANGES if each != UNCHANGED]
        what = (chosen[0] if len(chosen) == 1 else "changes") + "-by-page" * (by == BY_PAGE)
    changes = chain.from_iterable(changes_after(comparison, change, 0, by) for change in chosen)
    table = ChangeTable(comparison.new.collection, comparison.new, what, changes=changes, by=by)
    format_name = "jsonl" if request.GET.get("format") == "jsonl" else "csv"
    start = partial(table_download, table, format_name)
    return download_when_ready(request, table.collection, comparison.get_absolute_url(), start)


def _comparison(upload_id: int, comparison_id: int) -> Comparison:
    return get_object_or_404(live_upload(upload_id).comparisons.all(), pk=comparison_id)
