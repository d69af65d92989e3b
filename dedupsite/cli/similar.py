"""`dedupsite similar`. On files nothing is stored, and Django is never loaded."""

import gc
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from dedupsite.cli.common.clusters import check_arguments, print_stored
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    FILE_HELP,
    add_prefer_option,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_shape_options,
    at_least,
    shape_settings,
)
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.sources import Source, opened_source, runs_in_memory
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.by_host import find_templates
from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import Outcome
from dedupsite.dedup.thinning import Thinning, describe_clusters
from filters.rules import Rules
from similarity.pages.verdicts import Verdict, verdict_on
from similarity.urls.cluster import Cluster, Found, cluster_json, find_clusters, largest_first
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import ShapeOptions, Shaper, own_shape


class _Read(NamedTuple):
    """The new records, by position."""

    urls: list[str]
    canonicals: list[str]  # Empty for a request, which joins no cluster.
    outcomes: list[Outcome]  # Of every record, new or not, if a report wants them.
    verdicts: dict[int, Verdict]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--collection", metavar="NAME", help="in place of files; it saves the template options"
    )
    parser.add_argument("--by", choices=[*KINDS, "page"], default="params", help="default: params")
    parser.add_argument(
        "--verdicts", action="store_true", help="say of each member whether it is the same page"
    )
    add_prefer_option(parser, "best for pages, else the cluster's representative")
    add_shape_options(parser)
    parser.add_argument(
        "--keep",
        type=at_least(1),
        metavar="N",
        help="print the unclustered URLs, and N from each cluster",
    )
    parser.add_argument("--report", metavar="PATH", help="with --keep: write what went, and why")
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_arguments(arguments)
    for name in ("slugs", "languages"):
        if getattr(arguments, name) and arguments.files and arguments.by != "template":
            raise CommandFailed(f"--{name} needs --by template")
    settings = shape_settings(arguments)
    if arguments.by == "simhash":
        settings["near_urls"] = True
    if arguments.by == "page" or arguments.verdicts:
        settings["pages"] = True
    if arguments.by == "page" and arguments.prefer:
        settings["prefer"] = arguments.prefer
    if runs_in_memory(arguments):
        with opened_source(arguments) as opened:
            _in_memory(arguments, *opened)
    else:
        print_stored(arguments, arguments.by, lambda _: settings)


def _in_memory(arguments: Namespace, source: Source, out: Output, report: Output | None) -> None:
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    rules, kind = source.rules, arguments.by
    told = kind == "page" or arguments.verdicts
    prefer = arguments.prefer or source.settings.get("prefer", "best")
    urls, canonicals, reported, verdicts = (
        _read_judged(source, prefer, bool(report))
        if told or arguments.prefer
        else _read(source, bool(report))
    )
    if kind == "page":
        found = _pages(canonicals, verdicts, rules)
    elif kind == "template":
        found = find_templates(canonicals, source.shape_options(arguments), rules)
    else:
        found = find_clusters(canonicals, kind, source.shape_options(arguments), rules)
    summary = describe_clusters(kind, len(found), sum(len(cluster.members) for cluster in found))
    if not arguments.keep:
        out.write_json(_line(kind, cluster, urls, verdicts if told else {}) for cluster in found)
        say(summary)
        return
    thinning = Thinning(
        kind, arguments.keep, {n: v.rank for n, v in verdicts.items() if arguments.prefer}
    )
    for cluster in found:
        thinning.add(cluster)
    if report:
        report.write_json(map(Outcome.report_line, _thinned(reported, thinning)))
    kept = thinning.kept(range(len(urls)))
    out.write_urls(map(urls.__getitem__, kept))
    say(f"{summary}: {len(thinning.dropped):,} dropped, {len(kept):,} kept")


def _read(source: Source, reporting: bool) -> _Read:
    read = _Read([], [], [], {})
    for outcomes in source.outcomes(reporting, texts=False):
        parsed = outcomes.parsed
        requests = {index for index, detail in parsed.batch.details.items() if is_request(detail)}
        read.urls.extend(outcomes.new_urls)
        read.canonicals.extend(
            ["" if n in requests else parsed.canonicals[n] for n in outcomes.new]
        )
        read.outcomes.extend(outcomes if reporting else ())
    return read


def _read_judged(source: Source, prefer: str, reporting: bool) -> _Read:
    from dedupsite.cli.common.crawls import read_crawl

    crawl = read_crawl(source, prefer, reporting)
    own = {visit: n for n, (_, visit) in enumerate(crawl.new) if visit is not None}
    return _Read(
        [url for url, _ in crawl.new],
        ["" if visit is None else crawl.visits[visit].canonical for _, visit in crawl.new],
        crawl.outcomes,
        {
            own[n]: verdict._replace(page=own[verdict.page])
            for n, verdict in enumerate(crawl.verdicts)
        },
    )


def _pages(canonicals: list[str], verdicts: dict[int, Verdict], rules: Rules) -> list[Found]:
    pages, shaper = defaultdict[int, list[int]](list), Shaper(ShapeOptions(), rules)
    for position, verdict in verdicts.items():
        pages[verdict.page].append(position)
    found = (
        Found(own_shape(shaper, canonicals[n])[0], n, m) for n, m in pages.items() if len(m) > 1
    )
    return largest_first(found)


def _line(kind: str, found: Found, urls: list[str], verdicts: dict[int, Verdict]) -> str:
    pattern, first, members = found
    listed = ((urls[n], *verdict_on(verdicts[n], verdicts[first])) for n in members if n != first)
    cluster = Cluster(kind, pattern, urls[first], [urls[member] for member in members])
    return cluster_json(cluster, listed if verdicts else None) + "\n"


def _thinned(outcomes: list[Outcome], thinning: Thinning) -> Iterator[Outcome]:
    """Only the new records have a position."""
    new, positions = [each.sighting for each in outcomes if each.status == "new"], count()
    for outcome in outcomes:
        is_new = outcome.status == "new"
        yield thinning.applied(outcome, next(positions), new.__getitem__) if is_new else outcome
