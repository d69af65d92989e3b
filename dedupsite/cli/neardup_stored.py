"""`neardup --collection`: brings the stored clusters of texts up to date, and prints them."""

from argparse import Namespace
from collections.abc import Iterator

from django.db.models import Count, Sum

from dedupsite.catalog.exports.readiness import unchanged
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.records.stream import all_entries, whole_entries
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import say
from dedupsite.cli.neardup import chosen_method
from dedupsite.cli.similar_stored import up_to_date, warn_of_decisions
from dedupsite.dedup.thinning import TextThinning, describe_text_clusters, record_line
from dedupsite.review.models import Clustering, Review
from dedupsite.review.queue.export import as_json_lines, found_in
from dedupsite.review.queue.filters import Filter
from dedupsite.review.queue.members import Members
from similarity.texts.nearness import Nearness

_TEXTS = Filter(kind="text", state="any")


def neardup_in_collection(
    collection: Collection, arguments: Namespace, out: Output, report: Output | None
) -> None:
    review = Review.objects.filter(collection=collection).first() or Review()
    method = chosen_method(arguments, review.text_method)
    clustering = up_to_date(collection, method=method.name, threshold=method.threshold)
    sizes = _TEXTS.select(clustering).aggregate(clusters=Count("*"), members=Sum("size", default=0))
    say(describe_text_clusters(**sizes))
    if not arguments.keep:
        out.write_json(as_json_lines(collection, clustering, _TEXTS))
        return
    warn_of_decisions(collection, "export --what documents")
    with unchanged(collection):
        thinning = TextThinning(_clusters(collection, clustering), arguments.keep)
        if report:
            report.write_json(_report_lines(collection, thinning))
        out.write_json(
            record_line(entry.sighting)
            for entry in whole_entries(collection)
            if not (entry.place in thinning.dropped or entry.rejection or entry.forgotten)
        )


def _clusters(
    collection: Collection, clustering: Clustering
) -> Iterator[tuple[int, dict[int, Nearness]]]:
    for some in found_in(clustering, _TEXTS):
        members = Members(collection, clustering, {p for _, found in some for p in found.members})
        for _, found in some:
            shown = members.of("text", found.members)
            yield found.representative, {m.entry.place: m.nearness for m in shown if m.nearness}


def _report_lines(collection: Collection, thinning: TextThinning) -> Iterator[str]:
    places = list({place for place, _ in thinning.dropped.values()})
    representatives = {entry.place: entry.sighting for entry in entries_at(collection, places)}
    for entry in all_entries(collection):
        if entry.place in thinning.dropped:
            representative = representatives[thinning.dropped[entry.place][0]]
            yield thinning.report_line(entry.outcome.report_row(), entry.place, representative)
        else:
            yield entry.outcome.report_line()
