"""`similar --collection`: brings the stored clusters up to date, and prints them."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Sum

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.exports.readiness import unchanged
from dedupsite.catalog.models import Collection, Record
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.records.stream import all_entries, url_places
from dedupsite.cli.common.following import finish
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import say
from dedupsite.db import bulk
from dedupsite.db.transactions import short_transaction
from dedupsite.dedup.thinning import Thinning, describe_clusters
from dedupsite.review.clustering.requests import change_settings, request_run, review_of
from dedupsite.review.models import Clustering, Decision
from dedupsite.review.queue.export import as_json_lines, found_in
from dedupsite.review.queue.filters import Filter


def similar_in_collection(
    collection: Collection, arguments: Namespace, out: Output, report: Output | None
) -> None:
    settings: dict[str, Any] = {"near_urls": True} if arguments.by == "simhash" else {}
    if arguments.significant is not None:
        settings["significant"] = arguments.significant
    if arguments.slugs is not None:
        settings["slugs"] = arguments.slugs or None
    clustering = up_to_date(collection, **settings)
    chosen = Filter(kind=arguments.by, state="any")
    sizes = chosen.select(clustering).aggregate(clusters=Count("*"), urls=Sum("size", default=0))
    say(describe_clusters(arguments.by, **sizes))
    if arguments.keep:
        warn_of_decisions(collection, "export")
    if not arguments.keep:
        out.write_json(as_json_lines(collection, clustering, chosen))
        return
    with unchanged(collection):
        found = (cluster for some in found_in(clustering, chosen) for _, cluster in some)
        thinning = Thinning(arguments.by, found, arguments.keep)
        if report:
            report.write_json(_report_lines(collection, thinning))
        for places in map(thinning.kept, url_places(collection)):
            texts = dict(bulk.rows_at(Record, collection.pk, places, "text"))
            out.write_urls(texts.get(place, "") for place in places)


def warn_of_decisions(collection: Collection, command: str) -> None:
    if Decision.objects.filter(collection=collection, undone_at=None).exists():
        say(f"--keep does not heed review decisions; `dedupsite {command}` does.")


def up_to_date(collection: Collection, **settings: Any) -> Clustering:
    """Save the settings that were given, and see a run through."""
    while True:
        with short_transaction():
            locked = lock_collection(collection.pk).collection
            review = review_of(locked)
            change_settings(locked, **settings)
            job = request_run(locked, wake_worker=False)
        finish(job)
        review.refresh_from_db()
        if review.current and review.current.revision == review.revision:
            return review.current


def _report_lines(collection: Collection, thinning: Thinning) -> Iterator[str]:
    places = list({cluster.representative for cluster in thinning.dropped.values()})
    representatives = {entry.place: entry.sighting for entry in entries_at(collection, places)}
    for entry in all_entries(collection):
        if cluster := thinning.dropped.get(entry.place):
            row, representative = (
                entry.outcome.report_row(),
                representatives[cluster.representative],
            )
            yield thinning.report_line(row, entry.place, representative)
        else:
            yield entry.outcome.report_line()
