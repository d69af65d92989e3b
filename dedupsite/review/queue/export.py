"""Stored clusters as JSON Lines and as CSV."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.utils.translation import gettext_noop

from dedupsite.catalog.decisions import URLS
from dedupsite.catalog.exports import NotReady, job_ahead, unchanged
from dedupsite.catalog.models import Collection, Record
from dedupsite.catalog.records import ExportFailed
from dedupsite.db import bulk
from dedupsite.jobs.models import Job
from dedupsite.printable import printable_json
from dedupsite.review.clustering.groups import LED_KINDS
from dedupsite.review.models import Cluster, Clustering, Decision
from dedupsite.review.queue.filters import (
    Filter,
    current_clustering,
    decisions_under_way,
    members_of,
)
from dedupsite.review.queue.members import Members, Shown
from dedupsite.review.requests import analysis_ahead, unfinished_run
from dedupsite.writers.lines import csv_lines
from filters.batches import batched
from filters.urls.spelling import mask_credentials, mask_in_prose
from similarity.texts.nearness import text_cluster_json
from similarity.urls.cluster import Cluster as UrlCluster
from similarity.urls.cluster import Found, cluster_json

_CLUSTERS_A_QUERY = 500


def deciding_job(collection: Collection, asked_at: datetime, **_: Any) -> Job | None:
    """Return an unfinished job that judges pages, or applies or undoes a decision or a policy."""
    if under_way := decisions_under_way(collection).order_by("pk").first():
        return under_way.job
    if analysis := analysis_ahead(collection, asked_at):
        return analysis
    policies = Decision.objects.filter(collection=collection, standing=True, undone_at=None)
    return unfinished_run(collection) if policies.exists() else None


def decisions_version(collection: Collection, **_: Any) -> tuple[int, int]:
    return Decision.objects.counts(collection.pk)


def job_ahead_of_clusters(collection: Collection, asked_at: datetime | None = None) -> Job | None:
    return job_ahead(collection, None, decided=True, asked_at=asked_at) or unfinished_run(
        collection
    )


def export_clusters(
    collection: Collection,
    clustering: Clustering,
    chosen: Filter,
    format_name: str,
    asked_at: datetime | None = None,
) -> Iterator[str]:
    """As `export_pieces` of the catalog, for the clusters that match."""

    def pieces() -> Iterator[str]:
        with unchanged(collection, decided=True):
            yield from FORMATS[format_name](collection, clustering, chosen)

    if job := job_ahead_of_clusters(collection, asked_at):
        raise NotReady(job)
    return pieces()


def found_in(clustering: Clustering, chosen: Filter) -> Iterator[list[tuple[str, Found]]]:
    """Yield the matching clusters with their kinds, a few at a time and the largest first."""
    ranked = chosen.select(clustering).order_by("-size", "representative", "pk")
    for pks in batched(list(ranked.values_list("pk", flat=True)), _CLUSTERS_A_QUERY):
        stored = Cluster.objects.in_bulk(pks)
        clusters = [stored[pk] for pk in pks if pk in stored]
        members = members_of(clustering, clusters)
        yield [
            (chosen.kind or c.kind, Found(c.pattern, c.representative, members[c.pk]))
            for c in clusters
        ]
    check_still_current(clustering)


def check_still_current(clustering: Clustering) -> None:
    if current_clustering(clustering.collection) != clustering:
        raise ExportFailed(gettext_noop("the clusters were rebuilt during the export"))


def as_json_lines(collection: Collection, clustering: Clustering, chosen: Filter) -> Iterator[str]:
    """Clusters of URLs have the form of `similar`, and those of texts that of `neardup`."""
    for some in found_in(clustering, chosen):
        texts, led = _texts(collection, some), _led_members(collection, clustering, some)
        for kind, (pattern, representative, members) in some:
            # Members can be gone since the last run, if their upload is being removed.
            if kind == "text":
                yield from _text_line(representative, led.of(kind, members))
            elif urls := [texts[place] for place in members if place in texts]:
                first = texts.get(representative, urls[0])
                judged = led.judged(kind, members, representative) if kind == "page" else []
                listed = [(m.entry.text, *m.verdict) for m in judged if m.verdict[0]] or None
                yield (
                    printable_json(cluster_json(UrlCluster(kind, pattern, first, urls), listed))
                    + "\n"
                )


def as_csv(collection: Collection, clustering: Clustering, chosen: Filter) -> Iterator[str]:
    """One row for each member, with a byte order mark for Excel."""
    yield "\ufeffcluster,kind,pattern,url,representative,kept,id,similarity,distance\r\n"
    number = 0
    for some in found_in(clustering, chosen):
        texts, led = _texts(collection, some), _led_members(collection, clustering, some)
        kept, lines = URLS.kept_among(collection.keyspace_id, texts), list[str]()
        for kind, (pattern, representative, members) in some:
            number += 1
            shown = (mask_in_prose if kind == "text" else mask_credentials)(pattern)
            rows = {p: [p in kept, None, None, None] for p in members if p in texts}
            if kind in LED_KINDS:
                rows = {m.entry.place: _cells(m) for m in led.of(kind, list(rows))}
            lines += csv_lines(
                (number, kind, shown, texts[place], place == representative, *cells)
                for place, cells in rows.items()
            )
        yield "".join(lines)


FORMATS = {"csv": as_csv, "jsonl": as_json_lines}


def _cells(member: Shown) -> list[Any]:
    near = member.nearness
    figures = [round(near.similarity, 4), near.distance] if near else [None, None]
    return [member.kept, member.entry.sighting.identifier, *figures]


def _text_line(representative: int, members: list[Shown]) -> Iterator[str]:
    listed = {
        m.entry.place: (m.entry.sighting.identifier, m.entry.text, m.nearness)
        for m in members
        if m.nearness
    }
    if representative in listed:
        yield printable_json(text_cluster_json(listed[representative][0], listed.values())) + "\n"


def _texts(collection: Collection, some: list[tuple[str, Found]]) -> dict[int, str]:
    places = {place for _, found in some for place in found.members}
    return dict(bulk.rows_at(Record, collection.pk, places, "text"))


def _led_members(
    collection: Collection,
    clustering: Clustering,
    some: list[tuple[str, Found]],
) -> Members:
    places = {place for kind, found in some if kind in LED_KINDS for place in found.members}
    return Members(collection, clustering, places)
