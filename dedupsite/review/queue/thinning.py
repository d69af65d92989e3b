"""Thins a collection by its stored clusters, for `--keep`. It changes nothing."""

from collections.abc import Iterator

from dedupsite.catalog.models import Collection, Record
from dedupsite.catalog.records import all_entries, entries_at, url_places, whole_entries
from dedupsite.db import bulk
from dedupsite.dedup.outcomes import Sighting
from dedupsite.dedup.thinning import Thinning
from dedupsite.review.clustering.pages import ranks_in
from dedupsite.review.models import Clustering
from dedupsite.review.queue.export import found_in
from dedupsite.review.queue.filters import Filter
from dedupsite.review.queue.members import Members


def thinning_of(
    collection: Collection, clustering: Clustering, chosen: Filter, keep: int, prefer: str | None
) -> Thinning:
    thinning = Thinning(
        chosen.kind, keep, ranks_in(collection, clustering, prefer) if prefer else {}
    )
    for some in found_in(clustering, chosen):
        documents = {place for kind, found in some if kind == "text" for place in found.members}
        members = Members(collection, clustering, documents) if documents else None
        for _, found in some:
            shown = members.of("text", found.members) if members else []
            thinning.add(found, {m.entry.place: m.nearness for m in shown if m.nearness})
    return thinning


def report_lines(collection: Collection, thinning: Thinning) -> Iterator[str]:
    places = list({cluster.representative for cluster in thinning.dropped.values()})
    representatives = {entry.place: entry.sighting for entry in entries_at(collection, places)}
    for entry in all_entries(collection):
        yield thinning.applied(
            entry.outcome, entry.place, representatives.__getitem__
        ).report_line()


def kept_urls(collection: Collection, thinning: Thinning) -> Iterator[str]:
    for places in map(thinning.kept, url_places(collection)):
        texts = dict(bulk.rows_at(Record, collection.pk, places, "text"))
        yield from (texts.get(place, "") for place in places)


def kept_records(collection: Collection, thinning: Thinning) -> Iterator[Sighting]:
    for entry in whole_entries(collection):
        if not (entry.place in thinning.dropped or entry.rejection or entry.forgotten):
            yield entry.sighting
