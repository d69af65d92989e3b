"""What `similar` and `neardup` share: their checks, and printing a collection's clusters."""

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import check_source
from dedupsite.cli.common.outputs import outputs
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.thinning import describe_clusters, record_line

if TYPE_CHECKING:
    from dedupsite.review.models import Review


def check_arguments(arguments: Namespace) -> None:
    check_source(arguments)
    if arguments.report and not arguments.keep:
        raise CommandFailed("--report needs --keep: without it, nothing goes")
    if arguments.prefer and not arguments.keep and getattr(arguments, "by", "") != "page":
        raise CommandFailed("--prefer needs --keep or --by page")


def print_stored(
    arguments: Namespace, kind: str, settings: Callable[["Review"], dict[str, Any]]
) -> None:
    """Save the settings that the options make of the present ones, cluster, and print."""
    from dedupsite.cli.common.django_setup import database, database_file, existing_collection

    with database():
        from dedupsite.catalog.exports import unchanged
        from dedupsite.cli.common.following import check_judged, clustered, finished_collection
        from dedupsite.review.models import Decision, Review
        from dedupsite.review.queue import thinning
        from dedupsite.review.queue.export import as_json_lines
        from dedupsite.review.queue.filters import Filter

        with (
            finished_collection(existing_collection(arguments.collection)) as collection,
            outputs((), arguments.report, also_used=database_file()) as (out, report),
        ):
            review = Review.objects.filter(collection=collection).first() or Review()
            clustering = clustered(collection, settings(review))
            if kind == "page" or getattr(arguments, "verdicts", False):
                check_judged(clustering)
            chosen = Filter(kind=kind, state="any")
            say(describe_clusters(kind, *chosen.totals(clustering)))
            if not arguments.keep:
                out.write_json(
                    as_json_lines(
                        collection, clustering, chosen, getattr(arguments, "verdicts", False)
                    )
                )
                return
            if Decision.objects.filter(collection=collection, undone_at=None).exists():
                command = "export --what documents" if kind == "text" else "export"
                say(f"--keep does not heed review decisions; `dedupsite {command}` does.")
            with unchanged(collection):
                thinned = thinning.thinning_of(
                    collection, clustering, chosen, arguments.keep, arguments.prefer
                )
                if report:
                    report.write_json(thinning.report_lines(collection, thinned))
                if kind == "text":
                    out.write_json(map(record_line, thinning.kept_records(collection, thinned)))
                else:
                    out.write_urls(thinning.kept_urls(collection, thinned))
