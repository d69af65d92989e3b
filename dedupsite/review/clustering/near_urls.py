"""Stores the `simhash` kind of URL cluster. A host that gains a URL is worked out again whole."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Q

from dedupsite.catalog.models import Collection, Host, Url
from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering import groups
from dedupsite.review.clustering.assign import Assigner, row_of_match
from dedupsite.review.clustering.build import GROUPS_A_STEP
from dedupsite.review.clustering.groups import clusterable
from dedupsite.review.models import Clustering, UrlMatch
from filters.batches import batched, batched_by_weight
from similarity.urls.shapes import own_shape

_URLS_A_LOT = 20_000
_COLUMNS = ("leader", "similarity", "distance", "host_key", "group_key")

Row = tuple[int, float, int, int, bytes]


def match_urls(
    lease: Lease, clustering_id: int, first: int, last: int, part: int, parts: int
) -> None:
    """Do one part's share of the hosts that have a URL at these places. It is safe to repeat."""
    assigner = Assigner(Clustering.objects.get(pk=clustering_id))
    collection = assigner.clustering.collection
    urls = Url.objects.filter(keyspace=collection.keyspace_id)
    touched = urls.filter(place__range=(first, last)).values_list("host_key", flat=True).distinct()
    for hosts in _host_batches(
        collection, sorted(host for host in touched if host % parts == part)
    ):
        own = Q(host_key__in=hosts)
        host_at = dict(urls.filter(own, place__lte=last).values_list("place", "host_key"))
        stored = UrlMatch.objects.filter(own, clustering=clustering_id)
        old = {row[0]: row[1:] for row in stored.values_list("place", *_COLUMNS)}
        new = _matches(collection, assigner, host_at)
        for places in batched(
            [p for p in sorted({*old, *new}) if old.get(p) != new.get(p)], GROUPS_A_STEP
        ):
            with lease.step():
                _replace(
                    assigner.clustering,
                    *({p: rows[p] for p in places if p in rows} for rows in (old, new)),
                )


def _host_batches(collection: Collection, keys: list[int]) -> Iterator[list[int]]:
    hosts = Host.objects.filter(keyspace=collection.keyspace_id, urls__gt=1)
    for some in batched(keys, GROUPS_A_STEP):
        sizes = dict(hosts.filter(host_key__in=some).values_list("host_key", "urls"))
        yield from batched_by_weight(sizes, sizes.__getitem__, _URLS_A_LOT)


def _matches(collection: Collection, assigner: Assigner, host_at: dict[int, int]) -> dict[int, Row]:
    from similarity.urls.near import near_urls

    canonicals: dict[int, str] = {}
    for some in batched(sorted(host_at), _URLS_A_LOT):
        canonicals |= assigner.canonicals(clusterable(collection, some))
    places, rows = list(canonicals), {}
    for position, (leading, *nearness) in near_urls(list(canonicals.values())).items():
        leader = places[leading]
        address, _ = own_shape(assigner.shaper, canonicals[leader])
        shared = (host_at[leader], groups.group_key(address, groups.SIMHASH))
        rows[leader] = (leader, 1.0, 0, *shared)
        rows[places[position]] = (leader, nearness[0], int(nearness[1]), *shared)
    return rows


def _replace(clustering: Clustering, old: dict[int, Row], new: dict[int, Row]) -> None:
    leaving = defaultdict(list)
    for place, row in old.items():
        leaving[row[-1]].append(place)
    for group, places in leaving.items():
        groups.remove_members(clustering, group, places)
    bulk.delete_at(UrlMatch, clustering.pk, old)
    rows = [(place, *row) for place, row in new.items()]
    bulk.insert(UrlMatch, clustering.pk, " ".join(["place", *_COLUMNS]), rows)
    groups.store_members(clustering, sorted(row_of_match(p, r[0], r[-1]) for p, r in new.items()))
    if clustering.finished_at:
        groups.mark_dirty(clustering, {*leaving, *(row[-1] for row in new.values())})
