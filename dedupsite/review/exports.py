"""Stored clusters as JSON Lines and as CSV."""

import csv
import io
from collections.abc import Iterator

from dedupsite.catalog import bulk
from dedupsite.catalog.exports.streams import ExportFailed
from dedupsite.catalog.exports.writers import inert
from dedupsite.catalog.models import Collection, Dropped, Record
from dedupsite.review.forming import in_steps
from dedupsite.review.models import Cluster, Clustering
from dedupsite.review.queue import Filter, current_clustering, members_of
from similarity.urls import Cluster as UrlCluster
from similarity.urls import Found

_CLUSTERS_A_QUERY = 500


def found_in(clustering: Clustering, chosen: Filter) -> Iterator[list[tuple[str, Found]]]:
    """Yield the matching clusters with their kinds, a few at a time and the largest first."""
    ranked = chosen.select(clustering).order_by("-size", "representative", "pk")
    for pks in in_steps(list(ranked.values_list("pk", flat=True)), _CLUSTERS_A_QUERY):
        stored = Cluster.objects.in_bulk(pks)
        clusters = [stored[pk] for pk in pks if pk in stored]
        members = members_of(clustering, clusters)
        yield [
            (chosen.kind or c.kind, Found(c.pattern, c.representative, members[c.pk]))
            for c in clusters
        ]
    if current_clustering(clustering.collection) != clustering:
        raise ExportFailed("the clusters were rebuilt during the export")


def as_json_lines(collection: Collection, clustering: Clustering, chosen: Filter) -> Iterator[str]:
    for some in found_in(clustering, chosen):
        texts = _texts(collection, some)
        for kind, (pattern, representative, members) in some:
            # Members can be gone since the last run, if their upload is being removed.
            if urls := [texts[place] for place in members if place in texts]:
                first = texts.get(representative, urls[0])
                yield UrlCluster(kind, pattern, first, urls).as_json() + "\n"


def as_csv(collection: Collection, clustering: Clustering, chosen: Filter) -> Iterator[str]:
    """One row for each member, with a byte order mark for Excel."""
    yield "\ufeffcluster,kind,pattern,url,representative,kept\r\n"
    number = 0
    for some in found_in(clustering, chosen):
        texts, piece = _texts(collection, some), io.StringIO()
        dropped = {place for (place,) in bulk.rows_at(Dropped, collection.keyspace_id, texts)}
        for kind, (pattern, representative, members) in some:
            number += 1
            csv.writer(piece).writerows(
                map(inert, (number, kind, pattern, texts[p], p == representative, p not in dropped))
                for p in members
                if p in texts
            )
        yield piece.getvalue()


def _texts(collection: Collection, some: list[tuple[str, Found]]) -> dict[int, str]:
    places = {place for _, found in some for place in found.members}
    return dict(bulk.rows_at(Record, collection.pk, places, "text"))
