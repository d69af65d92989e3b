"""The second pass for a collection: it judges the stored redirects that leave their sites."""

import json
from collections.abc import Collection as Several
from collections.abc import Iterator
from functools import partial

from dedupsite.catalog.collections import live_collection_for_job, lock_collection
from dedupsite.catalog.models import (
    ChangedHost,
    Collection,
    CrossSiteRedirect,
    Keyspace,
    Response,
    UrlVerdict,
)
from dedupsite.catalog.records import addresses_at, places_of
from dedupsite.catalog.verdicts import best_spellings, stored_verdicts
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review.analysis.store import (
    PLACES_PER_STEP,
    store_verdicts,
    update_list,
    verdict_columns,
)
from filters import responses
from filters.batches import batched
from filters.urls.fingerprints import fingerprint
from similarity.analysis.cross_site import follow_cross_site_redirects
from similarity.analysis.sites import DistinctUrl
from similarity.pages.redirects import merge_response
from similarity.pages.visits import Visit


def follow_stored_redirects(lease: Lease, collection_id: int) -> None:
    """It does nothing unless a site at either end of one has changed. It is safe to repeat."""
    collection = live_collection_for_job(collection_id)
    keyspace = collection.keyspace
    if not keyspace.redirects_pending:
        return
    places = CrossSiteRedirect.objects.filter(keyspace=keyspace).values_list("place", flat=True)
    # Each starts as a page of its own, as its site left it, whatever an earlier pass found.
    starts = [
        url._replace(verdict=url.verdict._replace(page=url.id))
        for url in _fetched_urls(collection, list(places))
    ]
    ends = follow_cross_site_redirects(starts, partial(_lookup, collection), keyspace.options)
    rows = {
        url.id: verdict_columns(url.verdict, url.visit.response_record, url.canonical)
        for url in ends
        if url.visit
    }

    def is_outdated(locked: Collection) -> bool:
        changed = ChangedHost.objects.filter(keyspace=keyspace).exists()
        return changed or locked.keyspace_id != keyspace.pk

    for storing in (True, False):
        for some in batched(rows, PLACES_PER_STEP):
            with lease.step(advances=False):
                if is_outdated(locked := lock_collection(collection_id).collection):
                    return
                if storing:
                    store_verdicts(locked, some, {place: rows[place] for place in some})
                else:
                    update_list(locked, some)
    with lease.step(advances=False):
        if not is_outdated(lock_collection(collection_id).collection):
            Keyspace.objects.filter(pk=keyspace.pk).update(redirects_pending=False)


def _lookup(collection: Collection, canonicals: set[str]) -> Iterator[DistinctUrl]:
    for some in batched(canonicals, PLACES_PER_STEP):
        places = places_of(collection.keyspace_id, [*map(fingerprint, some)])
        yield from _fetched_urls(collection, places.values())


def _fetched_urls(collection: Collection, places: Several[int]) -> Iterator[DistinctUrl]:
    """Yield those that were fetched, as their sites' jobs stored them. Their ids are places."""
    keyspace, rules = collection.keyspace_id, collection.rules
    for some in batched(places, PLACES_PER_STEP):
        response_places = dict(bulk.rows_at(UrlVerdict, keyspace, some, "response_place"))
        facts = dict(bulk.rows_at(Response, collection.pk, response_places.values(), "facts"))
        listed = {place: place for place in some} | best_spellings(keyspace, some)
        urls = addresses_at(collection.pk, listed.values())
        for place, verdict in stored_verdicts(keyspace, some).items():
            if (record := response_places.get(place, 0)) in facts and (
                url := urls.get(listed[place])
            ):
                visit = Visit(url, rules.canonical(url), response_record=record)
                merge_response(
                    visit, url, responses.Response(**json.loads(facts[record])), 0, rules
                )
                yield DistinctUrl(place, listed[place], url, visit.canonical, verdict, visit)
