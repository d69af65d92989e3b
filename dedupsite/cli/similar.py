"""`dedupsite similar`. On files nothing is stored, and Django is never loaded."""

import gc
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    ROW_FORMATS,
    URL_FORMATS,
    add_apply_option,
    add_output_options,
    add_prefer_option,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_shape_options,
    add_source_options,
    at_least,
    check_keep_options,
    check_source,
    given_target,
    shape_settings,
)
from dedupsite.cli.common.outputs import Output, Results
from dedupsite.cli.common.sources import Source, opened_source, save_settings
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import Outcome
from dedupsite.dedup.parallel.by_host import find_templates
from dedupsite.dedup.thinning import Thinning, describe_clusters
from filters.rules import Rules
from similarity.analysis.results import analyze_sites, judged_urls, preference_ranks
from similarity.analysis.sites import Options
from similarity.pages.verdicts import Verdict, verdict_on
from similarity.urls.cluster import Cluster, Found, cluster_json, find_clusters, largest_first
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import ShapeOptions, Shaper, own_shape

_COLUMNS = {"cluster": int, "kind": str, "pattern": str, "url": str, "representative": str}
_VERDICT_COLUMNS = {"verdict": str, "evidence": str}


class _Read(NamedTuple):
    """The new records, by position."""

    urls: list[str]
    canonicals: list[str]  # Empty for a request, which joins no cluster.
    outcomes: list[Outcome]  # Of every record, new or not, if a report wants them.
    verdicts: dict[int, Verdict]
    ranks: dict[int, int]


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_apply_option(parser, "the template options, and the kind simhash,")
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
    add_output_options(parser, URL_FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_source(arguments)
    check_keep_options(arguments)
    for name in ("slugs", "languages"):
        if getattr(arguments, name) and arguments.files and arguments.by != "template":
            raise CommandFailed(f"--{name} needs --by template")
    target = given_target(arguments, URL_FORMATS if arguments.keep else ROW_FORMATS)
    if arguments.apply:
        kinds = {"near_urls": True} if arguments.by == "simhash" else {}
        save_settings(arguments, lambda _: shape_settings(arguments) | kinds)
    with opened_source(arguments, arguments.report, target=target) as opened:
        _print(arguments, *opened)


def _print(arguments: Namespace, source: Source, out: Results, report: Output | None) -> None:
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    kind, options = arguments.by, replace(source.options(arguments), purpose="pages")
    urls, canonicals, reported, verdicts, ranks = _read(arguments, source, options)
    if kind == "page":
        found = _pages(canonicals, verdicts, options.rules)
    elif kind == "template":
        found = find_templates(canonicals, options.shapes, options.rules)
    else:
        found = find_clusters(canonicals, kind, options.shapes, options.rules)
    summary = describe_clusters(kind, len(found), sum(len(cluster.members) for cluster in found))
    if not arguments.keep:
        lines = (_line(kind, cluster, urls, verdicts) for cluster in found)
        columns = _COLUMNS | (_VERDICT_COLUMNS if verdicts else {})
        out.write_json_rows("clusters", columns, lines, _member_rows)
        say(summary)
        return
    source.warn_that_decisions_are_not_heeded("export")
    thinning = Thinning(kind, arguments.keep, ranks)
    for cluster in found:
        thinning.add(cluster)
    if report:
        report.write_json(map(Outcome.report_line, _thinned(reported, thinning)))
    kept = thinning.kept(range(len(urls)))
    with out.collecting_urls():
        out.write_urls(map(urls.__getitem__, kept))
    say(f"{summary}: {len(thinning.dropped):,} dropped, {len(kept):,} kept")


def _read(arguments: Namespace, source: Source, options: Options) -> _Read:
    read, positions = _Read([], [], [], {}, {}), dict[int, int]()  # Those are by record.
    judging = arguments.by == "page" or (arguments.verdicts and not arguments.keep)
    analysing = bool(judging or arguments.prefer)
    with Crawl(source.rules, source.base) as crawl:
        for outcomes in source.outcomes(bool(arguments.report), texts=False, responses=analysing):
            parsed, new = outcomes.parsed, outcomes.new
            if analysing:
                positions.update(zip((crawl.records + n for n in new), count(len(read.urls))))
                crawl.add(parsed, left_out=outcomes.excluded)
            requests = {n for n, detail in parsed.batch.details.items() if is_request(detail)}
            read.urls.extend(outcomes.new_urls)
            read.canonicals.extend(["" if n in requests else parsed.canonicals[n] for n in new])
            read.outcomes.extend(outcomes if arguments.report else ())
        if judging:
            urls = sorted(judged_urls(analyze_sites(crawl, options), options))
            read.verdicts.update((positions[u.id], u.verdict.renumbered(positions)) for u in urls)
        elif arguments.prefer:
            ranks = preference_ranks(crawl, options)
            read.ranks.update((at, ranks[n]) for n, at in positions.items() if n in ranks)
    return read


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


def _member_rows(clusters: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for number, cluster in enumerate(clusters, 1):
        verdicts = {each["url"]: each for each in cluster.get("verdicts", ())}
        for url in cluster["members"]:
            yield cluster | {"cluster": number, "url": url} | verdicts.get(url, {})


def _thinned(outcomes: list[Outcome], thinning: Thinning) -> Iterator[Outcome]:
    """Only the new records have a position."""
    new, positions = [each.sighting for each in outcomes if each.status == "new"], count()
    for outcome in outcomes:
        is_new = outcome.status == "new"
        yield thinning.applied(outcome, next(positions), new.__getitem__) if is_new else outcome
