"""Stores records' responses, and reads them back as each URL's latest."""

import json
from collections.abc import Collection as Several
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dedupsite.catalog import models
from dedupsite.catalog.models import NO_HOST, Collection, Duplicate, RecordDetail, Url
from dedupsite.catalog.records.documents import compressed, decompressed, light_batches
from dedupsite.catalog.records.entries import addresses_at
from dedupsite.db import bulk
from dedupsite.dedup.keys import KeyedBatch
from filters.batches import batched
from filters.responses import OUTLINE_VERSION, Response
from similarity.pages.redirects import take_in
from similarity.pages.visits import Visit

MOST_URLS = 2_000_000  # Whose visits can be held in memory, at about a kilobyte each.
_PLACES_A_QUERY = 5000
_OUTLINES_A_QUERY = 500
_SHRINKING = 10  # An outline is about this many times as large as what is stored of it.

PackedResponse = tuple[str, bytearray]


def pack_responses(keyed: KeyedBatch) -> dict[int, PackedResponse]:
    """Return the responses of the batch's valid URLs by index, ready for storing."""
    details = keyed.batch.details.items()
    return {n: packed(d.response) for n, d in details if d.response and keyed.canonicals[n]}


def packed(response: Response) -> PackedResponse:
    usual, own = Response._field_defaults, response._replace(outline="")._asdict()
    facts = {name: value for name, value in own.items() if value != usual[name]}
    return json.dumps(facts, ensure_ascii=False), compressed(response.outline)


def store_responses(collection_id: int, responses: Mapping[int, PackedResponse]) -> None:
    rows = [(place, *response, OUTLINE_VERSION) for place, response in sorted(responses.items())]
    again = bulk.or_skip(models.Response)
    bulk.insert(models.Response, collection_id, "place facts outline version", rows, again)


def responses_at(collection_id: int, places: Several[int]) -> dict[int, Response]:
    """Return those records' own responses, with their outlines."""
    rows = bulk.rows_at(models.Response, collection_id, places, "facts", "outline")
    return {n: Response(**json.loads(facts), outline=decompressed(own)) for n, facts, own in rows}


def has_responses(collection: Collection) -> bool:
    return models.Response.objects.filter(collection=collection).exists()


def visits_at(collection: Collection, places: Sequence[int]) -> dict[int, Visit]:
    """Return those of the places that hold a URL which is a plain GET, each with its response.

    Their outlines' numbers are for `outlines_at`.
    """
    visits, fetched = dict[int, Visit](), has_responses(collection)
    for some in batched(places, _PLACES_A_QUERY):
        urls = addresses_at(collection.pk, plain_urls_among(collection, some))
        visits |= visits_of(collection, urls, fetched)
    return visits


def visits_of(collection: Collection, urls: dict[int, str], fetched: bool) -> dict[int, Visit]:
    """`urls` has some first records' addresses, by place. Unless `fetched`, none has a response."""
    rules = collection.rules
    visits = {place: Visit(url, rules.canonical(url)) for place, url in sorted(urls.items())}
    if not fetched:
        return visits
    later = Duplicate.objects.filter(keyspace=collection.keyspace_id, first_place__in=urls)
    firsts = {place: place for place in urls} | dict(later.values_list("place", "first_place"))
    for records in batched(sorted(firsts), _PLACES_A_QUERY):
        rows = bulk.rows_at(models.Response, collection.pk, records, "facts", "LENGTH(outline)")
        spelled = urls | addresses_at(collection.pk, {row[0] for row in rows} - urls.keys())
        for place, facts, size in sorted(rows):
            visit, response = visits[firsts[place]], Response(**json.loads(facts))
            take_in(visit, spelled.get(place, visit.url), response, size and place, rules)
    return visits


def plain_urls_among(collection: Collection, places: Several[int]) -> set[int]:
    """Return the places that hold a URL, which is not that of another kind of request than GET."""
    rows = bulk.rows_at(Url, collection.keyspace_id, places, "host_key")
    urls = {place for place, host in rows if host != NO_HOST}
    details = bulk.rows_at(RecordDetail, collection.pk, urls, "method", "LENGTH(body)")
    return urls - {place for place, method, size in details if method != "GET" or size}


def outlines_at(collection_id: int, places: Iterable[int]) -> Iterator[str]:
    """Yield them in this order. One that has just been removed reads as empty."""
    for some in batched(places, _OUTLINES_A_QUERY):
        sizes = dict(bulk.rows_at(models.Response, collection_id, some, "LENGTH(outline)"))
        for light in light_batches((place, _SHRINKING * sizes.get(place, 0)) for place in some):
            found = dict(bulk.rows_at(models.Response, collection_id, light, "outline"))
            yield from (decompressed(found.get(place, b"")) for place in light)
