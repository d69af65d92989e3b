"""Where a crawl wastes most, which is where crawler traps show."""

from typing import Any

from django.db.models import Count, Sum

from dedupsite.catalog.models import Collection, Host
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue import of_kind

SHOWN = 8
_CANDIDATES = 500


def wasteful_hosts(clustering: Clustering) -> list[dict[str, Any]]:
    """Rank hosts by their duplicates, plus the URLs that follow a template of another.

    Template clusters alone are counted: kinds overlap, and this is the widest.
    """
    clusters = of_kind(Cluster.objects.filter(clustering=clustering), "template")
    by_host = clusters.values("host_key").annotate(similar=Sum("size") - Count("id"))
    keyspace = Collection.objects.get(pk=clustering.collection_id).keyspace_id
    hosts = Host.objects.filter(keyspace=keyspace)
    similar = dict(by_host.order_by("-similar").values_list("host_key", "similar")[:_CANDIDATES])
    candidates = {*hosts.order_by("-duplicates")[:_CANDIDATES], *hosts.filter(host_key__in=similar)}
    rows: list[dict[str, Any]] = [
        {"name": host.name, "duplicate": host.duplicates, "similar": similar.get(host.host_key, 0)}
        for host in candidates
        if host.name
    ]
    for row in rows:
        row["total"] = row["duplicate"] + row["similar"]
    rows.sort(key=lambda row: (-row["total"], row["name"]))
    return [row for row in rows[:SHOWN] if row["total"]]


def wasteful_patterns(clustering: Clustering) -> list[Cluster]:
    clusters = of_kind(Cluster.objects.filter(clustering=clustering), "template").defer("name_keys")
    # The index is in order of size within each state.
    largest = [
        cluster
        for state in (True, False)
        for cluster in clusters.filter(undecided__in=[state]).order_by("-size", "-id")[:SHOWN]
    ]
    return sorted(largest, key=lambda cluster: -cluster.size)[:SHOWN]
