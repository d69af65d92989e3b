"""Reads a site's URLs, each with the texts of all its records."""

import json
from collections.abc import Iterable, Iterator
from functools import partial

from dedupsite.catalog.models import (
    NO_HOST,
    Collection,
    Host,
    Record,
    RecordDetail,
    Upload,
    Url,
    host_key,
)
from dedupsite.catalog.records import (
    later_texts,
    outlines_at,
    plain_urls_among,
    text_numbers,
    visits_at,
)
from dedupsite.db import bulk
from filters.batches import batched
from filters.rules.switches import bare_host
from filters.urls.absolute import absolute_url
from similarity.suggestions.findings import Address, is_failure

MOST_URLS = 200_000  # Of one host, since a site is worked on in memory.
_HOSTS_A_LOT, _PLACES_A_LOT = 200, 2000


def sites_after(collection: Collection, after: int | None) -> Iterator[tuple[Host, list[Host]]]:
    """Yield each host in the order of its key, with the hosts of the site that it stands for."""
    hosts = Host.objects.filter(keyspace=collection.keyspace_id).exclude(host_key=NO_HOST)
    while True:
        rest = hosts if after is None else hosts.filter(host_key__gt=after)
        if not (lot := list(rest.order_by("host_key")[:_HOSTS_A_LOT])):
            return
        twins = hosts.filter(host_key__in=[host_key(_twin(host.name)) for host in lot])
        by_name = {twin.name: twin for twin in twins}
        for host in lot:
            if not (twin := by_name.get(_twin(host.name))) or _twin(twin.name) != host.name:
                yield host, [host]
            else:
                yield host, [host, twin] if len(host.name) < len(twin.name) else []
        after = lot[-1].host_key


def _twin(name: str) -> str:
    return f"www.{name}" if bare_host(name) == name else bare_host(name)


def addresses_of(collection: Collection, hosts: Iterable[Host]) -> list[Address]:
    """They are labelled by place. Requests other than plain GETs are left out."""
    addresses: list[Address] = []
    for host in hosts:
        urls = Url.objects.filter(keyspace=collection.keyspace_id, host_key=host.host_key)
        places = list(urls.order_by("place").values_list("place", flat=True)[:MOST_URLS])
        for some in batched(places, _PLACES_A_LOT):
            addresses += _at(collection, some)
    return addresses


def _at(collection: Collection, places: list[int]) -> Iterator[Address]:
    plain = plain_urls_among(collection, places)
    rows = sorted(bulk.rows_at(Record, collection.pk, plain, "upload_id", "text"))
    uploads = Upload.objects.only("options").in_bulk({upload for _, upload, _ in rows})
    firsts = {place: place for place in places} | later_texts(collection.keyspace_id, places)
    numbers, texts = text_numbers(collection.pk, firsts), dict[int, list[int]]()
    for place, columns in bulk.rows_at(RecordDetail, collection.pk, numbers, "columns"):
        if is_failure(json.loads(columns)):
            del numbers[place]
    for place in sorted(numbers):
        texts.setdefault(firsts[place], []).append(numbers[place])
    for place, upload, text in rows:
        if upload in uploads:
            canonical = collection.rules.canonical(absolute_url(text, uploads[upload].base))
            yield Address(place, canonical, texts.get(place, []))


def with_links(collection: Collection, addresses: list[Address]) -> list[Address]:
    from similarity.pages.find import find_pages

    if not any(address.texts for address in addresses):
        return addresses
    visits = visits_at(collection, [address.label for address in addresses])
    find_pages(
        list(visits.values()), partial(outlines_at, collection.pk), collection.rules, "first"
    )
    links = {place: visit.content.addresses for place, visit in visits.items() if visit.content}
    return [address._replace(links=links.get(address.label, 0)) for address in addresses]
