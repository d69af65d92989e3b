"""Reads stored records back site by site, for the analysis."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dedupsite.catalog import sql
from dedupsite.catalog.models import Collection, Host, host_key
from dedupsite.catalog.records.stream import batches_at
from dedupsite.catalog.verdicts import KEYS_PER_QUERY
from dedupsite.dedup.keys import CanonicalBatch, canonical_batch
from filters.batches import batched
from similarity.analysis.sites import MAX_PAIRED_HOST_LENGTH, hosts_of_site, site_of

URLS_PER_QUERY = 50_000


class StoredSite(NamedTuple):
    key: int
    name: str
    host_keys: list[int]  # Whether or not those hosts have URLs.
    sizes: dict[int, int]  # The URLs of each host that has some.


def sites_of_hosts(keyspace: int, hosts: Iterable[tuple[int, str]]) -> list[StoredSite]:
    """Each host is its key and its name. The sites come in the order of their keys."""
    sites: dict[int, StoredSite] = {}
    for key, name in hosts:
        if len(name) > MAX_PAIRED_HOST_LENGTH:
            sites[key] = StoredSite(key, name, [key], {})
        else:
            own_key, keys = host_key(site := site_of(name)), map(host_key, hosts_of_site(site))
            sites[own_key] = StoredSite(own_key, site, list(keys), {})
    site_with = {key: site for site in sites.values() for key in site.host_keys}
    sizes = Host.objects.filter(keyspace=keyspace).values_list("host_key", "urls")
    for some in batched(site_with, KEYS_PER_QUERY):
        for key, urls in sizes.filter(host_key__in=some):
            site_with[key].sizes[key] = urls
    return [sites[key] for key in sorted(sites)]


def places_on_sites(
    keyspace: int, sites: Iterable[StoredSite], last_place: int, max_urls: int | None = None
) -> Sequence[int]:
    """Return the places of the sites' records up to one, in order, duplicates included.

    With `max_urls`, only that many of each host's URLs count.
    """
    places, small = array("q"), defaultdict[int, list[int]](list)
    held = 0
    for key, urls in (host for site in sites for host in site.sizes.items()):
        if urls <= min(URLS_PER_QUERY, max_urls or urls):
            held += urls + 10  # So that one query names no more hosts than it can.
            small[held // URLS_PER_QUERY].append(key)
            continue
        after, left = 0, max_urls or urls
        while some := sql.urls_on_hosts(
            keyspace, [key], after, last_place, min(left, URLS_PER_QUERY)
        ):
            places.extend(_with_duplicates(keyspace, some, last_place))
            after, left = some[-1], left - len(some)
    for keys in small.values():
        some = sql.urls_on_hosts(keyspace, keys, 0, last_place)
        places.extend(_with_duplicates(keyspace, some, last_place))
    return _in_order(places)


def _with_duplicates(keyspace: int, urls: list[int], last_place: int) -> list[int]:
    return urls + [place for place, _ in sql.duplicates_of(keyspace, urls, last_place)]


def hosts_with_news(collection: Collection, first: int, last: int) -> set[int]:
    """With no rules, a duplicate is no other spelling, so only its response can be news."""
    return sql.hosts_at(
        collection.pk, collection.keyspace_id, first, last, not collection.rules.steps
    )


def parsed_batches_at(
    collection: Collection, places: Sequence[int], texts: bool = False
) -> Iterator[CanonicalBatch]:
    for _, batch in batches_at(collection, places, texts, responses=True):
        yield canonical_batch(batch, collection.rules, batch.base)


def _in_order(places: "array[int]") -> Sequence[int]:
    if len(places) <= URLS_PER_QUERY:
        return sorted(places)
    import numpy as np  # A list of ten million numbers would take 400 MB.

    np.frombuffer(places, np.int64).sort()
    return places
