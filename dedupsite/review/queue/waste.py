"""Where a crawl wastes most, which is where crawler traps show."""

from typing import Any

from django.db.models import Count, Sum

from dedupsite.catalog.models import Collection, Host
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue.filters import Filter
from dedupsite.review.queue.ranking import Ranking

SHOWN = 8
_CANDIDATES = 500
_TEMPLATES = Filter("template", state="any")


def wasteful_hosts(clustering: Clustering) -> list[dict[str, Any]]:
    """Rank hosts by their duplicates, plus the URLs that follow a template of another.

    Template clusters alone are counted: kinds overlap, and this is the widest.
    """
    clusters = _TEMPLATES.select(clustering)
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
    largest = [pk for _, pk in Ranking(clustering, _TEMPLATES).keys(None, False, SHOWN)]
    return list(Cluster.objects.filter(pk__in=largest).defer("name_keys").order_by("-size", "-id"))
