"""`dedupsite neardup`. On files nothing is stored, and Django is never loaded."""

import gc
import json
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    ROW_FORMATS,
    add_apply_option,
    add_output_options,
    add_prefer_option,
    add_reading_options,
    add_scope_options,
    add_source_options,
    at_least,
    check_keep_options,
    check_source,
    given_target,
)
from dedupsite.cli.common.outputs import Output, Results
from dedupsite.cli.common.sources import Source, opened_source, save_settings
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.outcomes import Drop, Outcome
from dedupsite.dedup.texts.documents import Documents, counts
from dedupsite.dedup.texts.near_copies import CrawledPages, near_copies
from dedupsite.dedup.thinning import (
    MEMBER_COLUMNS,
    Thinning,
    describe_clusters,
    member_rows,
    record_line,
)
from similarity.analysis.results import preference_ranks
from similarity.analysis.sites import Options
from similarity.lsh.methods import DEFAULTS, Method
from similarity.texts.nearness import Nearness, text_cluster_json
from similarity.urls.cluster import Found

if TYPE_CHECKING:
    from similarity.texts.cluster import TextCluster

WITHOUT_TEXT = "no text"


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_apply_option(parser, "--method and --threshold")
    parser.add_argument(
        "--text", metavar="FIELD", help="the field or column with the text; dotted if it is nested"
    )
    parser.add_argument(
        "--against",
        action="append",
        metavar="FILE",
        help="match only with this file's texts, also as parts; with --keep, the matches go",
    )
    parser.add_argument("--against-text", metavar="FIELD", help="that file's field, if it differs")
    parser.add_argument("--method", choices=DEFAULTS, help="default: combined")
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="T",
        help="the least similarity (0.5), or for simhash the most differing bits (3)",
    )
    parser.add_argument(
        "--keep",
        nargs="?",
        const="1",
        action=_CountOrFile,
        metavar="N",
        help="print the unclustered records, and one (or N) from each cluster",
    )
    parser.add_argument("--report", metavar="PATH", help="with --keep: write what went, and why")
    add_prefer_option(parser, "a crawl's best page, or else the cluster's representative")
    add_output_options(parser, ROW_FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    def settings(present: Mapping[str, Any]) -> dict[str, Any]:
        method = _chosen_method(arguments, present)
        return {"method": method.name, "threshold": method.threshold}

    check_source(arguments)
    check_keep_options(arguments)
    if arguments.against_text is not None and not arguments.against:
        raise CommandFailed("--against-text needs --against")
    if arguments.text is not None or arguments.against:
        from dedupsite.cli.common.text_records import neardup_on_records

        neardup_on_records(arguments, _chosen_method(arguments, {}))
        return
    target = given_target(arguments, ROW_FORMATS)
    if arguments.apply:
        save_settings(arguments, settings)
    with opened_source(arguments, arguments.report, target=target) as opened:
        _print(arguments, *opened)


def _chosen_method(arguments: Namespace, settings: Mapping[str, Any]) -> Method:
    """Return the collection's method or the usual one, changed by the options that were given."""
    usual = Method.of(*(settings[name] for name in ("method", "threshold") if settings))
    name, threshold = arguments.method or usual.name, arguments.threshold
    try:
        return Method.of(
            name, usual.threshold if threshold is None and name == usual.name else threshold
        )
    except ValueError as error:
        raise CommandFailed(str(error)) from None


def _print(arguments: Namespace, source: Source, out: Results, report: Output | None) -> None:
    gc.disable()  # Many objects and no cycles: collecting would only cost time.
    method = _chosen_method(arguments, source.settings)
    with (
        Documents(source.rules, with_html=bool(arguments.keep)) as records,
        CrawledPages(source.rules, source.base) as crawl,
    ):
        ranks = _read(arguments, source, records, crawl)
        clusters = _clusters(records, crawl, method, of_files=bool(arguments.files))
        summary = describe_clusters("text", len(clusters), sum(len(c.members) for c in clusters))
        if not arguments.keep:
            lines = (_line(cluster, records) for cluster in clusters)
            out.write_json_rows("clusters", MEMBER_COLUMNS, lines, member_rows)
            say(summary)
            return
        source.warn_that_decisions_are_not_heeded("export --what documents")
        thinning = Thinning("text", arguments.keep, ranks)
        for cluster in clusters:
            near = {m.position: Nearness(m.similarity, m.distance) for m in cluster.members}
            thinning.add(Found("", cluster.representative, list(near)), near)
        if report:
            thinned = (thinning.applied(r, n, records.sighting) for n, r in enumerate(records))
            outcomes = (
                outcome._replace(drop=Drop(None, WITHOUT_TEXT))
                if n in records.without_text
                else outcome
                for n, outcome in enumerate(thinned)
            )
            report.write_json(map(Outcome.report_line, outcomes))
        gone = thinning.dropped.keys() | records.without_text
        _print_records(records, gone, out)
        kept = records.counts.total() - records.counts["excluded"] - len(gone)
        skipped = f"{len(records.without_text):,} without text, " if records.without_text else ""
        say(f"{summary}: {len(thinning.dropped):,} dropped, {skipped}{kept:,} kept")


def _print_records(records: Documents, gone: set[int], out: Results) -> None:
    def lines() -> Iterator[str]:
        left = (records.at(n, with_text=True) for n in range(len(records)) if n not in gone)
        return (record_line(record.sighting) for record in left if counts(record))

    # A table's header needs a pass of its own, since any record may bring a new field.
    names = (name for line in lines() for name in json.loads(line))
    columns = {} if out.format == "jsonl" else dict.fromkeys(names) or {"url": str}
    out.write_json_rows("records", columns, lines())


def _read(
    arguments: Namespace, source: Source, records: Documents, crawl: CrawledPages
) -> dict[int, int]:
    """Return how --prefer ranks the records, by position."""
    for outcomes in source.outcomes(
        bool(arguments.report),
        prose=True,
        link_lists=True,
        responses=True,
        sources=bool(arguments.keep),
    ):
        records.add(outcomes)
        details = outcomes.parsed.batch.details.values()
        if arguments.prefer or any(detail.response for detail in details):
            crawl.add(outcomes.parsed)
        else:
            crawl.records += len(outcomes.parsed.batch)
    records.texts.close_to_new()
    # A crawl's clusters are led by their best pages anyway.
    if not arguments.prefer or (arguments.prefer == "best" and crawl.fetched):
        return {}
    return preference_ranks(crawl, Options(source.rules, prefer=arguments.prefer))


def _clusters(
    records: Documents, crawl: CrawledPages, method: Method, of_files: bool
) -> list["TextCluster"]:
    bare, textless = records.counts["bare"], records.counts["textless"]
    if not (records.counts["texts"] or textless):
        if records.counts["excluded"] or not of_files:
            return []
        raise CommandFailed(
            "no record has a document: give a `text` or `html` column, a WARC, "
            "or .txt and .html files, or name the field with --text"
        )
    if bare:
        say(f"{bare:,} of the records have no document, and so join no cluster.")
    if textless:
        say(f"No text was found in {textless:,} of the documents, and so they join no cluster.")
    return near_copies(records, crawl.pages(records), crawl.texts, method)


def _line(cluster: "TextCluster", records: Documents) -> str:
    sightings = (records.sighting(member.position) for member in cluster.members)
    members = (
        (sighting.identifier, sighting.url, Nearness(member.similarity, member.distance))
        for sighting, member in zip(sightings, cluster.members, strict=True)
    )
    return text_cluster_json(records.sighting(cluster.representative).identifier, members) + "\n"


class _CountOrFile(Action):
    """For an option whose number can be left out, so that the next word may be a file."""

    def __call__(
        self, parser: ArgumentParser, arguments: Namespace, word: Any, option: str | None = None
    ) -> None:
        try:
            setattr(arguments, self.dest, at_least(1)(word))
        except ArgumentTypeError as error:
            raise ArgumentError(self, str(error)) from None
        except ValueError:
            setattr(arguments, self.dest, 1)
            arguments.files = [*arguments.files, word]
