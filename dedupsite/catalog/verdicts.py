"""Reads what the analysis stored, and notes the hosts whose sites it must look at again."""

from collections.abc import Collection as Several
from collections.abc import Iterable

from dedupsite.catalog.models import (
    NO_HOST,
    NO_STAND_IN,
    BestSpelling,
    ChangedHost,
    CrossSiteRedirect,
    Host,
    Route,
    UrlVerdict,
)
from dedupsite.db import bulk
from filters.batches import batched
from similarity.pages.evidence import NO_RESPONSE
from similarity.pages.verdicts import Verdict

KEYS_PER_QUERY = 5000


def stored_verdicts(keyspace: int, places: Several[int]) -> dict[int, Verdict]:
    """Return those of the URLs at these places that were fetched, or that do not stay."""
    rows = bulk.rows_at(UrlVerdict, keyspace, places, *Verdict._fields)
    return {
        place: Verdict(page, evidence, None if stand_in == NO_STAND_IN else stand_in, *rest)
        for place, page, evidence, stand_in, *rest in rows
    }


def verdicts_at(keyspace: int, places: Several[int]) -> dict[int, Verdict]:
    found = stored_verdicts(keyspace, places)
    return {p: found.get(p) or Verdict(p, NO_RESPONSE, p, NO_RESPONSE) for p in places}


def best_spellings(keyspace: int, urls: Iterable[int]) -> dict[int, int]:
    """For those of the URLs that are listed as one of their duplicates, return its place."""
    rows = BestSpelling.objects.filter(keyspace=keyspace).values_list("first_place", "place")
    batches = batched(urls, KEYS_PER_QUERY)
    return dict(row for some in batches for row in rows.filter(first_place__in=some))


def routes_of(keyspace: int, urls: Iterable[int]) -> dict[int, int]:
    """Return the places of those URLs' routes, each with that of its URL."""
    rows = Route.objects.filter(keyspace=keyspace).values_list("place", "first_place")
    batches = batched(urls, KEYS_PER_QUERY) if rows.exists() else ()
    return dict(row for some in batches for row in rows.filter(first_place__in=some))


def note_changed_hosts(keyspace: int, host_keys: Iterable[int]) -> None:
    """The caller holds the collection's lock, and the hosts still have their rows."""
    hosts = Host.objects.filter(keyspace=keyspace).values_list("host_key", "name")
    count_up = bulk.or_update("keyspace_id, host_key", "changes", adding=True)
    for some in batched(sorted({*host_keys} - {NO_HOST}), KEYS_PER_QUERY):
        rows = [(key, name, 1) for key, name in hosts.filter(host_key__in=some)]
        bulk.insert(ChangedHost, keyspace, "host_key name changes", rows, count_up)


def delete_verdicts(keyspace: int, places: Several[int]) -> None:
    """For records that are being erased or forgotten."""
    spellings = best_spellings(keyspace, places).values()
    bulk.delete_at(BestSpelling, keyspace, [*places, *spellings])
    bulk.delete_at(Route, keyspace, [*places, *routes_of(keyspace, places)])
    for model in (UrlVerdict, CrossSiteRedirect):
        bulk.delete_at(model, keyspace, places)
