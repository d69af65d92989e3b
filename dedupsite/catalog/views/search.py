"""The search box, and a collection's URLs as a scope, a kind and a search narrow them."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.forms.collections import ExportForm
from dedupsite.catalog.models import Collection, Dropped
from dedupsite.catalog.pages import live_collection, may_browse, narrowed_address, render_page
from dedupsite.catalog.records.entries import Entry, entries_at, find_url, record_address
from dedupsite.catalog.records.responses import visits_at
from dedupsite.catalog.records.search import LONGEST_SEARCH
from dedupsite.catalog.records.selection import Found, Selection
from dedupsite.catalog.scope_field import query_pairs, scope_boxes, selection_in
from dedupsite.db import bulk, cursors
from dedupsite.dedup.scope import InvalidScope
from dedupsite.language.wording import translate
from filters import InvalidURL
from filters.urls.absolute import has_scheme, starts_with_host
from filters.urls.spelling import mask_credentials
from similarity.pages.kinds import KINDS
from similarity.pages.visits import Visit

# The first answer is quick, and the page then asks for more until it is full.
FIRST_SECONDS, LATER_SECONDS = 0.08, 0.5
MAX_COUNTED = 10_000  # Each match is judged in order to count it, so a broad scope stops here.


class Tally(NamedTuple):
    """The matches so far. The page sends it back in order to have the count go on."""

    urls: int = 0
    dropped: int = 0
    reached: int = 0  # The last place that was looked at, or 0 at the start and at the end.

    @property
    def cursor(self) -> str:
        return ".".join(map(str, self)) if self.reached and self.urls < MAX_COUNTED else ""


# A POST keeps pasted passwords out of the address bar and logs, and takes URLs of any length.
@require_POST
@may_browse
def find(request: HttpRequest, pk: int) -> HttpResponse:
    """A whole URL leads to its own page. Anything else is a search, within the present scope."""
    collection, text = live_collection(pk), request.POST.get("q", "").strip()
    masked = mask_credentials(text)
    shown = {"text": masked[:200]}
    whole = has_scheme(text) or (starts_with_host(text) and "?" in text)
    if whole and not text.endswith("*"):
        try:
            if place := find_url(collection, text):
                return redirect(record_address(pk, place))
            level, words = messages.WARNING, _("“%(text)s” is not in this collection.") % shown
        except InvalidURL as error:
            shown["reason"] = translate(error)
            level, words = messages.ERROR, _("“%(text)s” is not a URL: %(reason)s.") % shown
        if "*" not in text:
            messages.add_message(request, level, words)
    if masked != text or (whole and len(text) > LONGEST_SEARCH):
        return redirect(collection)
    given = selection_in(request.POST) | {"q": text[: LONGEST_SEARCH + 1]}
    return redirect(narrowed_address(collection, given))


def narrowed(request: HttpRequest, collection: Collection, given: dict[str, Any]) -> HttpResponse:
    context = {"title": collection.name, "collection": collection, "tab": "urls"} | form_of(given)
    context["is_narrowed"] = True
    try:
        selection = Selection(collection, given)
    except InvalidScope as error:
        page = render_page(
            request, "collection_narrowed", fault=capfirst(translate(error)), **context
        )
        page.status_code = 400
        return page
    if so_far := cursors.key_of(request.GET.get("counted"), len(Tally._fields)):
        tally = _count(selection, Tally(*(max(0, n) for n in so_far)), LATER_SECONDS)
        return render_page(request, "matches", tally=tally, **context)
    (after,), (held,) = (cursors.key_of(request.GET.get(n), 1) or (0,) for n in ("after", "held"))
    held = held if 0 < held < cursors.PAGE_SIZE else 0
    seconds = LATER_SECONDS if "held" in request.GET else FIRST_SECONDS
    places, reached = selection.find(after, cursors.PAGE_SIZE - held, seconds)
    tally = Tally() if after else _with_found(Tally(), collection, Found(places, reached))
    if (after or reached) and "held" not in request.GET:
        tally = _count(selection, tally, FIRST_SECONDS)
    visits, entries = visits_at(collection, places), entries_at(collection, places)
    found_as = _found_as(selection, entries, visits)
    return render_page(
        request,
        "collection_narrowed",
        rows=[(entry, visits.get(entry.place), found_as.get(entry.place)) for entry in entries],
        tally=tally,
        reached=reached,
        held=(held := held + len(places)),
        looking=reached and held < cursors.PAGE_SIZE,
        percent=100 * (reached or 0) // max(1, selection.last_place),
        later=after > 0 and "first" not in request.GET,
        export_form=ExportForm(),
        **context,
    )


def _count(selection: Selection, tally: Tally, seconds: float) -> Tally:
    found = selection.find(tally.reached, max(1, MAX_COUNTED - tally.urls), seconds)
    return _with_found(tally, selection.collection, found)


def _with_found(tally: Tally, collection: Collection, found: Found) -> Tally:
    dropped = bulk.rows_at(Dropped, collection.keyspace_id, found.places)
    return Tally(tally.urls + len(found.places), tally.dropped + len(dropped), found.reached or 0)


def _found_as(
    selection: Selection, entries: list[Entry], visits: dict[int, Visit]
) -> dict[int, Entry]:
    """For the URLs that the search finds only through a duplicate, return that one."""
    titles = {place: visit.response.title for place, visit in visits.items() if visit.response}
    unfound = {
        entry.place: title
        for entry in entries
        if entry.text
        and not selection.finds(entry.sighting.address, title := titles.get(entry.place, ""))
    }
    found = entries_at(selection.collection, [*selection.other_spellings(unfound).values()])
    return {entry.first.place: entry for entry in found if entry.first}


def form_of(given: dict[str, Any]) -> dict[str, Any]:
    """What a page needs in order to show a selection, and to pass it on."""
    scope = {name: value for name, value in given.items() if name != "q"}
    return {
        "boxes": scope_boxes(scope),
        "scope_pairs": query_pairs(scope),
        "q": given.get("q", ""),
        "kinds": KINDS,
        "kind": given.get("kind", ""),
    }
