"""The figures of the charts: where a crawl wastes most, and how near the texts are."""

from typing import Any

from django.db.models import Count, F, Sum
from django.db.models.functions import Floor

from dedupsite.catalog.models import Host, host_key
from dedupsite.catalog.records import hosts_at
from dedupsite.review.models import Cluster, Clustering, TextMatch
from dedupsite.review.queue.filters import Filter
from dedupsite.review.queue.ranking import Ranking

SHOWN = 8
_CANDIDATES = 500
_TEMPLATES = Filter("template", state="any")
_BINS = 20


def wasteful_hosts(clustering: Clustering, first: int) -> list[dict[str, Any]]:
    """Rank hosts by their duplicates, plus the URLs that follow a template of another.

    Template clusters alone are counted: kinds overlap, and this is the widest. Only a host with
    records from the place `first` on can have overtaken those that were shown.
    """
    clusters, collection = _TEMPLATES.select(clustering), clustering.collection
    hosts = Host.objects.filter(keyspace=collection.keyspace_id)
    if 1 < first <= clustering.last_place:
        keys = hosts_at(collection.pk, collection.keyspace_id, first, clustering.last_place, False)
        keys.update(host_key(row["name"]) for row in clustering.wasteful_hosts)
        if len(keys) <= _CANDIDATES:
            clusters, hosts = clusters.filter(host_key__in=keys), hosts.filter(host_key__in=keys)
    by_host = clusters.values("host_key").annotate(similar=Sum("size") - Count("id"))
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


def histogram_of(clustering: Clustering) -> list[dict[str, Any]]:
    """Return a bar for each range: its `label`, and how many texts `matched` and were `missed`."""
    matches = TextMatch.objects.filter(clustering=clustering)
    followers = matches.exclude(leader=F("place"))
    if clustering.text_method.by_distance:
        counts = dict(followers.values_list("distance").annotate(Count("place")))
        distances = range(int(clustering.text_method.threshold) + 1) if counts else ()
        return [{"label": str(d), "matched": counts.get(d, 0), "missed": 0} for d in distances]
    bars: list[dict[str, Any]] = [
        {"label": f"{n / _BINS:.2f}", "matched": 0, "missed": 0} for n in range(_BINS)
    ]
    for name, rows, column in (
        ("matched", followers, "similarity"),
        ("missed", matches.filter(missed__gt=0), "missed"),
    ):
        # The small addition keeps 0.55 * 20 from rounding down into the bar below.
        bins = rows.annotate(bin=Floor(F(column) * _BINS + 1e-9)).values_list("bin")
        for number, count in bins.annotate(Count("place")):
            bars[min(int(number), _BINS - 1)][name] += count
    return bars if any(bar["matched"] or bar["missed"] for bar in bars) else []
