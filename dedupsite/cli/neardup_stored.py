"""`neardup --collection`: brings the stored clusters of texts up to date, and prints them."""

from argparse import Namespace
from collections.abc import Iterator
from typing import IO

from django.db.models import Count, Sum

from dedupsite.catalog.entries import entries_at
from dedupsite.catalog.exports.streams import ExportFailed, whole_entries
from dedupsite.catalog.models import Collection
from dedupsite.cli.django_setup import existing_collection
from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.neardup import chosen_method
from dedupsite.cli.similar_stored import up_to_date, warn_of_decisions
from dedupsite.cli.terminal import say, write_lines, write_out
from dedupsite.cli.thinning import TextThinning, describe_text_clusters, record_line
from dedupsite.review.exports import as_json_lines, found_in
from dedupsite.review.members import Members
from dedupsite.review.models import Clustering, Review
from dedupsite.review.queue import Filter
from similarity.nearness import Nearness

_TEXTS = Filter(kind="text", state="any")


def neardup_in_collection(arguments: Namespace, report: IO[str] | None) -> None:
    collection = existing_collection(arguments.collection)
    review = Review.objects.filter(collection=collection).first() or Review()
    method = chosen_method(arguments, review.text_method)
    clustering = up_to_date(collection, method=method.name, threshold=method.threshold)
    sizes = _TEXTS.select(clustering).aggregate(clusters=Count("*"), members=Sum("size", default=0))
    say(describe_text_clusters(**sizes))
    try:
        if arguments.keep:
            warn_of_decisions(collection, "export --what documents")
            thinning = TextThinning(_clusters(collection, clustering), arguments.keep)
            _write_remaining(collection, thinning, report)
        else:
            for line in as_json_lines(collection, clustering, _TEXTS):
                write_out(line)
    except ExportFailed as error:
        raise CommandFailed(str(error)) from None


def _clusters(
    collection: Collection, clustering: Clustering
) -> Iterator[tuple[int, dict[int, Nearness]]]:
    for some in found_in(clustering, _TEXTS):
        members = Members(collection, clustering, {p for _, found in some for p in found.members})
        for _, found in some:
            shown = members.of("text", found.members)
            yield found.representative, {m.entry.place: m.nearness for m in shown if m.nearness}


def _write_remaining(
    collection: Collection, thinning: TextThinning, report: IO[str] | None
) -> None:
    places = list({place for place, _ in thinning.dropped.values()}) if report else []
    representatives = {entry.place: entry.sighting for entry in entries_at(collection, places)}
    for entry in whole_entries(collection):
        if entry.place not in thinning.dropped:
            if not (entry.rejection or entry.forgotten):
                write_lines([record_line(entry.sighting)])
            if report:
                report.write(entry.outcome.report_line())
        elif report:
            representative = representatives[thinning.dropped[entry.place][0]]
            row = entry.outcome.report_row()
            report.write(thinning.report_line(row, entry.place, representative))
