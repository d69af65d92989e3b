"""`dedupsite similar`. On files nothing is stored, and Django is never loaded."""

import gc
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import count
from typing import Any

from dedupsite.cli.common.clusters import check_arguments, print_stored
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.options import (
    FILE_HELP,
    add_reading_options,
    add_rule_options,
    at_least,
    given_rules,
    reading_options,
)
from dedupsite.cli.common.outputs import Output, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import Outcome
from dedupsite.dedup.run import Run
from dedupsite.dedup.thinning import Thinning, describe_clusters
from dedupsite.readers import ReadOptions
from filters.rules import Rules
from similarity.urls.cluster import Cluster, find_clusters
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import checked_names


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--collection", metavar="NAME", help="in place of files; it saves --significant and --slugs"
    )
    parser.add_argument("--by", choices=KINDS, default="params", help="default: params")
    parser.add_argument(
        "--significant",
        action="append",
        metavar="NAME[@HOST[/PATH]],...",
        help="parameters whose values count as part of the path; * matches anything",
    )
    parser.add_argument(
        "--slugs",
        type=at_least(0),
        metavar="N",
        help="in a template, a position with more than N values is {slug}; 0 for none",
    )
    parser.add_argument(
        "--keep",
        type=at_least(1),
        metavar="N",
        help="print the unclustered URLs, and N from each cluster",
    )
    parser.add_argument("--report", metavar="PATH", help="with --keep: write what went, and why")
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_arguments(arguments)
    if arguments.slugs and arguments.files and arguments.by != "template":
        raise CommandFailed("--slugs needs --by template")
    settings: dict[str, Any] = {"near_urls": True} if arguments.by == "simhash" else {}
    if arguments.significant is not None:
        try:
            names = ",".join(arguments.significant).split(",")
            arguments.significant = settings["significant"] = checked_names(filter(None, names))
        except ValueError as error:
            raise CommandFailed(str(error)) from None
    if arguments.slugs is not None:
        settings["slugs"] = arguments.slugs or None
    if arguments.files:
        used = {"the rules file": arguments.rules}
        with outputs(arguments.files, arguments.report, also_used=used) as (out, report):
            _in_files(arguments, out, report)
    elif given_rules(arguments) is not None or reading_options(arguments) != ReadOptions():
        raise CommandFailed("a collection has its own rules and readings; leave those options out")
    else:
        print_stored(arguments, arguments.by, lambda _: settings)


def _in_files(arguments: Namespace, out: Output, report: Output | None) -> None:
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    options, rules = reading_options(arguments), given_rules(arguments) or Rules()
    dedup, kind = Run(rules, options.base, explains=bool(report)), arguments.by
    urls, canonicals, reported = list[str](), list[str](), list[Outcome]()
    for outcomes in dedup.in_memory(batches_of(arguments.files, options, texts=False)):
        parsed = outcomes.parsed
        requests = {index for index, detail in parsed.batch.details.items() if is_request(detail)}
        urls += outcomes.new_urls
        canonicals += ["" if n in requests else parsed.canonicals[n] for n in outcomes.new]
        reported += outcomes if report else ()
    summarise(dedup.totals)
    found = find_clusters(canonicals, kind, arguments.significant or (), arguments.slugs, rules)
    summary = describe_clusters(kind, len(found), sum(len(cluster.members) for cluster in found))
    if not arguments.keep:
        out.write_json(
            Cluster(kind, pattern, urls[representative], [urls[m] for m in members]).as_json()
            + "\n"
            for pattern, representative, members in found
        )
        say(summary)
        return
    thinning = Thinning(kind, arguments.keep)
    for cluster in found:
        thinning.add(cluster)
    if report:
        report.write_json(map(Outcome.report_line, _thinned(reported, thinning)))
    kept = thinning.kept(range(len(urls)))
    out.write_urls(map(urls.__getitem__, kept))
    say(f"{summary}: {len(thinning.dropped):,} dropped, {len(kept):,} kept")


def _thinned(outcomes: list[Outcome], thinning: Thinning) -> Iterator[Outcome]:
    """Only the new records have a position."""
    new, positions = [each.sighting for each in outcomes if each.status == "new"], count()
    for outcome in outcomes:
        is_new = outcome.status == "new"
        yield thinning.applied(outcome, next(positions), new.__getitem__) if is_new else outcome
