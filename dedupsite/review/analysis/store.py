"""Stores the difference between new verdicts and old. The caller holds the collection's lock."""

from collections.abc import Collection as Several
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog.decisions import URLS, keep_again
from dedupsite.catalog.models import (
    NO_STAND_IN,
    BestSpelling,
    Collection,
    CrossSiteRedirect,
    Keyspace,
    Route,
    UrlVerdict,
    host_key,
)
from dedupsite.catalog.verdicts import best_spellings, routes_of
from dedupsite.db import bulk
from dedupsite.review.analysis.decisions import release_different_pages, release_own_pages
from dedupsite.review.analysis.drops import update_drops
from dedupsite.review.requests import note_revisits
from filters.urls.fingerprints import short_key
from similarity.analysis.sites import DistinctUrl
from similarity.pages.evidence import NO_RESPONSE, PROBABLE_COPY
from similarity.pages.forms import url_pattern
from similarity.pages.verdicts import Verdict

PLACES_PER_STEP = 3000
VERDICT_COLUMNS = (*Verdict._fields, "response_place", "copy_pattern", "is_trapped")


class Row(NamedTuple):
    """What is stored about the URL at a place."""

    place: int
    verdict: bulk.Row  # The VERDICT_COLUMNS, or nothing.
    listed: int
    target_site: int  # 0 unless its redirects leave the site.
    routes: Sequence[int]


def row_of(url: DistinctUrl, places: Sequence[int], is_trapped: bool) -> Row | None:
    """`places` are by id. Most URLs with no response need no row."""
    verdict: bulk.Row = ()
    stays_alone = url.verdict.page == url.verdict.stand_in == url.id
    if url.visit or not stays_alone or url.verdict.reason not in ("", NO_RESPONSE):
        response = places[url.visit.response_record] if url.visit else 0
        verdict = verdict_columns(
            url.verdict.renumbered(places), response, url.canonical, is_trapped and bool(url.visit)
        )
    elif url.listed == url.id:
        return None
    target = host_key(url.redirects_to_site) if url.redirects_to_site else 0
    return Row(places[url.id], verdict, places[url.listed], target, [places[n] for n in url.routes])


def verdict_columns(
    verdict: Verdict, response_place: int, canonical: str, is_trapped: bool = False
) -> bulk.Row:
    stand_in = NO_STAND_IN if verdict.stand_in is None else verdict.stand_in
    pattern = short_key(url_pattern(canonical)) if verdict.reason == PROBABLE_COPY else 0
    return *verdict._replace(stand_in=stand_in), response_place, pattern, is_trapped


def store_rows(collection: Collection, places: Sequence[int], rows: list[Row]) -> bool:
    """Make these all that is stored about the places. Returns whether `update_list` has work."""
    keyspace = collection.keyspace_id
    old = best_spellings(keyspace, places) if collection.rules.steps else {}
    new = {row.place: row.listed for row in rows if row.listed != row.place}
    if respelled := {place for place, _ in old.items() ^ new.items()}:
        bulk.delete_at(BestSpelling, keyspace, [old[place] for place in respelled & old.keys()])
        added = [(new[place], place) for place in respelled & new.keys()]
        bulk.insert(BestSpelling, keyspace, "place first_place", added)
        _note_changes(collection, respelled)
    old, new = routes_of(keyspace, places), {own: row.place for row in rows for own in row.routes}
    if rerouted := old.items() ^ new.items():
        bulk.delete_at(Route, keyspace, [*old, *new])
        bulk.insert(Route, keyspace, "place first_place", sorted(new.items()))
        _note_changes(collection, {url for _, url in rerouted})
    left = [place for (place,) in bulk.rows_at(CrossSiteRedirect, keyspace, places)]
    leaving = [(row.place, row.target_site) for row in rows if row.target_site]
    if left or leaving:
        bulk.delete_at(CrossSiteRedirect, keyspace, left)
        bulk.insert(CrossSiteRedirect, keyspace, "place target_site", leaving)
        Keyspace.objects.filter(pk=keyspace).update(redirects_pending=True)
    verdicts = {row.place: row.verdict for row in rows if row.verdict}
    return bool(store_verdicts(collection, places, verdicts) or verdicts)


def store_verdicts(
    collection: Collection, places: Several[int], new: dict[int, bulk.Row]
) -> set[int]:
    """What an outdated verdict dropped is kept again, until `update_list` has seen the new one."""
    keyspace = collection.keyspace_id
    old = {row[0]: row[1:] for row in bulk.rows_at(UrlVerdict, keyspace, places, *VERDICT_COLUMNS)}
    if changed := {place for place, _ in old.items() ^ new.items()}:
        bulk.delete_at(UrlVerdict, keyspace, changed & old.keys())
        rows = [(place, *new[place]) for place in sorted(changed & new.keys())]
        bulk.insert(UrlVerdict, keyspace, " ".join(["place", *VERDICT_COLUMNS]), rows)
        keep_again(URLS, keyspace, changed & old.keys())
        # A page's cluster also changes for its representative.
        pages = {own[place][0] for own in (old, new) for place in changed & own.keys()}
        _note_changes(collection, changed, also=pages)
    return changed


def update_list(collection: Collection, places: Several[int]) -> None:
    released = [
        *release_different_pages(collection, places),
        *release_own_pages(collection, places),
    ]
    _note_changes(collection, {*released, *update_drops(collection, places)})


def _note_changes(collection: Collection, places: set[int], also: Iterable[int] = ()) -> None:
    """No export or clustering has seen the places past the last finished analysis."""
    seen = collection.keyspace.analyzed_place
    note_revisits(collection, [place for place in places.union(also) if place <= seen])
    if min(places, default=seen + 1) <= seen:
        Keyspace.objects.filter(pk=collection.keyspace_id).update(
            list_version=F("list_version") + 1
        )
