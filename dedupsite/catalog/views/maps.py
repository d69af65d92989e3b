"""The migration map of two uploads: looking through it, correcting it and downloading it."""

from typing import Any, cast

from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.exports.comparisons import MOST_RECORDS
from dedupsite.catalog.exports.map_corrections import (
    WrongCorrection,
    correct_move,
    map_entry,
    undo_correction,
)
from dedupsite.catalog.exports.map_pages import (
    MAP_DOWNLOADS,
    MapEntry,
    State,
    map_counts,
    map_entries,
    map_file,
    pages_in,
    url_key,
)
from dedupsite.catalog.exports.maps import map_is_current, start_map
from dedupsite.catalog.models import MigrationMap
from dedupsite.catalog.pages import live_upload, render_page, say_why_not, text_download
from dedupsite.catalog.views.comparisons import may_compare
from dedupsite.db import cursors
from dedupsite.dedup.scope import LONGEST_VALUE
from dedupsite.language.wording import translate
from dedupsite.writers import FORMATS, ExportFailed
from filters.urls.spelling import mask_credentials
from similarity.migration.moves import Preview

_REFUSAL = "map_refusal"  # In the session, to be shown at its row: a message would be out of sight.
_LISTS = {state.name.lower(): state for state in State}


@require_POST
@may_compare
def start(request: HttpRequest, pk: int) -> HttpResponse:
    new, (old_id,) = live_upload(pk), cursors.key_of(request.POST.get("old"), 1) or (0,)
    try:
        return redirect(start_map(get_object_or_404(new.collection.uploads, pk=old_id), new))
    except ExportFailed as error:
        say_why_not(request, error)
        return redirect(new)


@may_compare
def detail(request: HttpRequest, pk: int, map_id: int) -> HttpResponse:
    """The page that was just pressed stays in the list that it has left, so it can be undone."""
    found, pressed = _map(pk, map_id), _pressed(request)
    context: dict[str, Any] = {"map": found, "collection": found.new.collection}
    if counts := map_counts(found):
        shown = request.GET.get("show", "")
        shown = shown if shown in _LISTS else "doubtful"
        page = cursors.page_of([pages_in(found, _LISTS[shown])], request.GET, ("rank", "number"))
        context |= {
            "counts": counts,
            "lists": [(name, own.label, getattr(counts, name)) for name, own in _LISTS.items()],
            "shown": shown,
            "page": page,
            "rows": [*map(_row, map_entries(found, [*page.ids, *pressed]))],
            "pressed": pressed,
            "refusal": request.session.pop(_REFUSAL, None),
            "downloads": [(name, FORMATS[name].label) for name in MAP_DOWNLOADS],
            "outdated": not map_is_current(found),
            "unapplied": found.corrections.filter(number=None).count(),
        }
    return render_page(request, "migration_map", title=_("Migration map"), **context)


@require_POST
@may_compare
@permission_required("review.add_decision", raise_exception=True)
def correct(request: HttpRequest, pk: int, map_id: int) -> HttpResponse:
    return _change(request, _map(pk, map_id), undo=False)


@require_POST
@may_compare
@permission_required("review.change_decision", raise_exception=True)
def undo(request: HttpRequest, pk: int, map_id: int) -> HttpResponse:
    return _change(request, _map(pk, map_id), undo=True)


@may_compare
def download(request: HttpRequest, pk: int, map_id: int) -> HttpResponse | StreamingHttpResponse:
    found, format_name = _map(pk, map_id), request.GET.get("format", "csv")
    if format_name not in MAP_DOWNLOADS:
        raise Http404
    try:
        return text_download(*map_file(found, format_name))
    except ExportFailed as error:
        say_why_not(request, error)
        return redirect(found)


def _change(request: HttpRequest, found: MigrationMap, undo: bool) -> HttpResponse:
    """Pages are named by their URLs' keys, which hold no password and outlast a new map."""
    try:
        key = bytes.fromhex(request.POST.get("page", ""))
    except ValueError:
        raise Http404 from None
    try:
        entry = map_entry(found, key)
    except (ExportFailed, WrongCorrection) as error:
        say_why_not(request, error)
        return redirect(found)
    try:
        if undo:
            undo_correction(found, key)
        else:
            correct_move(found, key, _chosen(request, entry), cast(User, request.user))
    except WrongCorrection as error:
        typed = mask_credentials(request.POST.get("to", ""))[:LONGEST_VALUE]
        request.session[_REFUSAL] = {"cause": translate(error), "typed": typed}
    except ExportFailed as error:
        say_why_not(request, error)
    query = request.GET.copy()
    query["at"] = str(entry.number)
    return redirect(f"{found.get_absolute_url()}?{query.urlencode()}#page-{entry.number}")


def _chosen(request: HttpRequest, entry: MapEntry) -> str | None:
    choice = request.POST.get("choice")
    if choice is None:
        return request.POST.get("to", "")
    offered = {url_key(each.url).hex(): each.url for each in entry.matched.candidates}
    if choice != "none" and choice not in offered:
        raise WrongCorrection(_("the map has been made again since; choose once more"))
    return offered.get(choice)


def _pressed(request: HttpRequest) -> list[int]:
    return [n for n in cursors.key_of(request.GET.get("at"), 1) or () if 0 <= n < MOST_RECORDS]


def _row(entry: MapEntry) -> dict[str, Any]:
    """`beside` is the target, or else the best candidate unless a person has said no."""
    move = entry.move
    offered = [(url_key(each.url).hex(), each) for each in move.candidates]
    beside = next((own for own in offered if own[1].url == move.to), None)
    if move.to and not beside:
        beside = "", Preview(move.to, "", "")
    elif offered and not move.to and not entry.correction:
        beside = offered[0]
    return {
        "entry": entry,
        "move": move,
        "key": url_key(move.page.url).hex(),
        "beside": beside,
        "others": [own for own in offered if own != beside],
        "unled": [row for row in move.rows() if move.to and not row["to"]],
    }


def _map(upload_id: int, map_id: int) -> MigrationMap:
    return get_object_or_404(live_upload(upload_id).migration_maps.all(), pk=map_id)
