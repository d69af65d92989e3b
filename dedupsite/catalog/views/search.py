"""The search box, and a collection's URLs as a scope, a kind and a search narrow them."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from dedupsite.catalog.forms.collections import ExportForm
from dedupsite.catalog.models import Collection
from dedupsite.catalog.pages import live_collection, may_browse, render_page
from dedupsite.catalog.records.entries import entries_at, find_url, record_address
from dedupsite.catalog.records.responses import visits_at
from dedupsite.catalog.records.search import LONGEST_SEARCH
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.scope_field import scope_boxes, selection_in
from dedupsite.db import cursors
from dedupsite.dedup.scope import InvalidScope
from dedupsite.language.wording import translate
from filters import InvalidURL
from filters.urls.absolute import has_scheme, starts_with_host
from filters.urls.spelling import mask_credentials
from similarity.pages.kinds import KINDS

# The first answer is quick, and the page then asks for more until it is full.
FIRST_SECONDS, LATER_SECONDS = 0.08, 0.5
_HOSTS_NAMED = 5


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
        except InvalidURL as error:
            reason = {"reason": translate(error)}
            messages.error(request, _("“%(text)s” is not a URL: %(reason)s.") % (shown | reason))
        else:
            messages.warning(request, _("“%(text)s” is not in this collection.") % shown)
    if masked != text or (whole and len(text) > LONGEST_SEARCH):
        return redirect(collection)
    given = selection_in(request.POST) | {"q": text[: LONGEST_SEARCH + 1]}
    return redirect(f"{collection.get_absolute_url()}?{urlencode(_pairs(given))}")


def narrowed(request: HttpRequest, collection: Collection, given: dict[str, Any]) -> HttpResponse:
    context = {"title": collection.name, "collection": collection, "tab": "urls"} | form_of(given)
    try:
        selection = Selection(collection, given)
    except InvalidScope as error:
        page = render_page(
            request, "collection_narrowed", fault=capfirst(translate(error)), **context
        )
        page.status_code = 400
        return page
    (after,), (held,) = (cursors.key_of(request.GET.get(n), 1) or (0,) for n in ("after", "held"))
    held = held if 0 < held < cursors.PAGE_SIZE else 0
    seconds = LATER_SECONDS if "held" in request.GET else FIRST_SECONDS
    places, reached = selection.find(after, cursors.PAGE_SIZE - held, seconds)
    visits, hosts = visits_at(collection, places), selection.hosts or []
    return render_page(
        request,
        "collection_narrowed",
        rows=[(entry, visits.get(entry.place)) for entry in entries_at(collection, places)],
        hosts=hosts[:_HOSTS_NAMED],
        more_hosts=len(hosts[_HOSTS_NAMED:]),
        reached=reached,
        held=(held := held + len(places)),
        looking=reached and held < cursors.PAGE_SIZE,
        percent=100 * (reached or 0) // max(1, selection.last_place),
        later=after > 0 and "first" not in request.GET,
        export_form=ExportForm(),
        **context,
    )


def form_of(given: dict[str, Any]) -> dict[str, Any]:
    """What a page needs in order to show a selection, and to pass it on."""
    scope = {name: value for name, value in given.items() if name != "q"}
    return {
        "boxes": scope_boxes(scope),
        "scope_pairs": _pairs(scope),
        "q": given.get("q", ""),
        "kinds": KINDS,
        "kind": given.get("kind", ""),
    }


def _pairs(given: dict[str, Any]) -> list[tuple[str, str]]:
    lists = {n: ["1"] if v is True else [v] if isinstance(v, str) else v for n, v in given.items()}
    return [(name, value) for name, values in lists.items() for value in values]
