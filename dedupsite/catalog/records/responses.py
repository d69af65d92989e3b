"""Stores records' responses, and reads them back as each URL's latest."""

import json
from collections.abc import Collection as Several
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dedupsite.catalog import models, sql
from dedupsite.catalog.models import NO_HOST, Collection, Duplicate, RecordDetail, Url
from dedupsite.catalog.records.documents import compressed, decompressed
from dedupsite.catalog.records.entries import addresses_at
from dedupsite.db import bulk
from dedupsite.dedup.keys import KeyedBatch
from filters.batches import batched
from filters.outlines import OUTLINE_VERSION, from_version_1
from filters.responses import Response
from filters.rules import Rules
from similarity.pages.redirects import merge_response
from similarity.pages.visits import Visit

_PLACES_A_QUERY = 5000
_DATA = "data\n"  # JSON or XML is stored after this, in place of an outline. None starts so.

PackedResponse = tuple[str, bytearray]


def pack_responses(keyed: KeyedBatch) -> dict[int, PackedResponse]:
    """Return the responses of the batch's valid URLs by index, ready for storing."""
    details = keyed.batch.details.items()
    return {n: packed(d.response) for n, d in details if d.response and keyed.canonicals[n]}


def packed(response: Response) -> PackedResponse:
    usual, own = Response._field_defaults, response._replace(outline="", data="")._asdict()
    facts = {name: value for name, value in own.items() if value != usual[name]}
    body = _DATA + response.data if response.data else response.outline
    return json.dumps(facts, ensure_ascii=False), compressed(body)


def store_responses(collection_id: int, responses: Mapping[int, PackedResponse]) -> None:
    """They replace those that the records have."""
    rows = [(place, *response, OUTLINE_VERSION) for place, response in sorted(responses.items())]
    again = bulk.or_update("collection_id, place", "facts outline version")
    bulk.insert(models.Response, collection_id, "place facts outline version", rows, again)


def complete_responses(collection_id: int, responses: Mapping[int, PackedResponse]) -> None:
    """Store those that are missing, and outlines in place of older ones. Stored facts stay."""
    wanted = dict(responses)
    rows = bulk.rows_at(models.Response, collection_id, responses, "facts", "version")
    for place, facts, version in rows:
        _, outline = wanted.pop(place)
        if outline and version < OUTLINE_VERSION:
            wanted[place] = facts, outline
    store_responses(collection_id, wanted)


def responses_at(collection_id: int, places: Several[int]) -> dict[int, Response]:
    """Return those records' own responses, with their outlines."""
    rows = bulk.rows_at(models.Response, collection_id, places, "facts", "outline", "version")
    return {
        place: _unpacked(Response(**json.loads(facts)), decompressed(outline), version)
        for place, facts, outline, version in rows
    }


def _unpacked(facts: Response, body: str, version: int) -> Response:
    """An old outline stays only where the upload's file is lost."""
    if body.startswith(_DATA):
        return facts._replace(data=body.removeprefix(_DATA))
    return facts._replace(outline=from_version_1(body) if version == 1 else body)


def has_responses(collection: Collection) -> bool:
    return models.Response.objects.filter(collection=collection).exists()


def visits_at(collection: Collection, places: Sequence[int]) -> dict[int, Visit]:
    """Return those of the places that hold a URL which is a plain GET, each with its response."""
    visits, fetched = dict[int, Visit](), has_responses(collection)
    for some in batched(places, _PLACES_A_QUERY):
        urls = addresses_at(collection.pk, plain_urls_among(collection, some))
        visits |= visits_of(collection, urls, fetched)
    return visits


def visits_of(
    collection: Collection, urls: dict[int, str], fetched: bool, same_spelling: bool = False
) -> dict[int, Visit]:
    """`urls` has addresses, by the URLs' first places. Unless `fetched`, none has a response.

    With `same_spelling`, the responses of records that only a rule makes duplicates do not count.
    """
    rules = Rules() if same_spelling else collection.rules
    visits = {place: Visit(url, rules.canonical(url)) for place, url in sorted(urls.items())}
    if not fetched:
        return visits
    later = Duplicate.objects.filter(keyspace=collection.keyspace_id, first_place__in=urls)
    firsts = {place: place for place in urls} | dict(later.values_list("place", "first_place"))
    for records in batched(sorted(firsts), _PLACES_A_QUERY):
        rows = bulk.rows_at(models.Response, collection.pk, records, "facts", "LENGTH(outline)")
        spelled = addresses_at(collection.pk, {row[0] for row in rows})
        for place, facts, size in sorted(rows):
            visit = visits[firsts[place]]
            url = spelled.get(place, visit.url)
            if not same_spelling or rules.canonical(url) == visit.canonical:
                merge_response(visit, url, Response(**json.loads(facts)), size and place, rules)
    return visits


def plain_urls_among(collection: Collection, places: Several[int]) -> set[int]:
    """Return the places that hold a URL, which is not that of another kind of request than GET."""
    rows = bulk.rows_at(Url, collection.keyspace_id, places, "host_key")
    urls = {place for place, host in rows if host != NO_HOST}
    details = bulk.rows_at(RecordDetail, collection.pk, urls, "method", "LENGTH(body)")
    return urls - {place for place, method, size in details if method != "GET" or size}


class FetchedDocument(NamedTuple):
    is_whole_page: bool  # Not an error's text, and not cut short.
    place: int
    url: int
    document: int  # The place of the first record of that URL with this text.


def fetched_documents(collection: Collection, urls: Several[int]) -> list[FetchedDocument]:
    """Return those of the URLs' records that have a response and a document."""
    keyspace = collection.keyspace
    later = sql.duplicates_of(keyspace.pk, urls, keyspace.queued_place)
    url_of = {url: url for url in urls} | dict(later)
    documents, found = sql.first_documents(keyspace.pk, url_of), []
    for place, facts in bulk.rows_at(models.Response, collection.pk, documents, "facts"):
        response = Response(**json.loads(facts))
        is_whole_page = response.succeeded and not response.partial
        found.append(FetchedDocument(is_whole_page, place, url_of[place], documents[place]))
    return found
