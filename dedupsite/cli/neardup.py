"""`dedupsite neardup`. On files nothing is stored, and Django is never loaded."""

import gc
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from dedupsite.cli.common.clusters import check_arguments, print_stored
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    FILE_HELP,
    add_prefer_option,
    add_reading_options,
    add_scope_options,
    at_least,
)
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.sources import Source, opened_source, runs_in_memory
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.documents import Documents, counts
from dedupsite.dedup.outcomes import Outcome
from dedupsite.dedup.pages import Crawl
from dedupsite.dedup.thinning import Thinning, describe_clusters, record_line
from similarity.lsh.methods import DEFAULTS, Method
from similarity.texts.nearness import Nearness, text_cluster_json
from similarity.urls.cluster import Found

if TYPE_CHECKING:
    from dedupsite.review.models import Review
    from similarity.texts.cluster import TextCluster


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", action="extend", default=[], metavar="FILE", help=FILE_HELP
    )
    parser.add_argument(
        "--collection", metavar="NAME", help="in place of files; it saves --method and --threshold"
    )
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
    add_prefer_option(parser, "the cluster's representative")
    add_scope_options(parser)
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    def settings(review: "Review") -> dict[str, Any]:
        method = _chosen_method(arguments, review.text_method)
        return {"method": method.name, "threshold": method.threshold}

    check_arguments(arguments)
    if runs_in_memory(arguments):
        with opened_source(arguments) as opened:
            _in_memory(arguments, *opened)
    else:
        print_stored(arguments, "text", settings)


def _chosen_method(arguments: Namespace, usual: Method) -> Method:
    """Return the usual method, changed by the options that were given."""
    name, threshold = arguments.method or usual.name, arguments.threshold
    try:
        return Method.of(
            name, usual.threshold if threshold is None and name == usual.name else threshold
        )
    except ValueError as error:
        raise CommandFailed(str(error)) from None


def _in_memory(arguments: Namespace, source: Source, out: Output, report: Output | None) -> None:
    gc.disable()  # Many objects and no cycles: collecting would only cost time.
    usual = (source.settings[name] for name in ("method", "threshold") if source.settings)
    method = _chosen_method(arguments, Method.of(*usual))
    with Documents(source.rules, with_html=bool(arguments.keep)) as records:
        ranks = _read(arguments, source, records)
        clusters = _clusters(records, method)
        summary = describe_clusters("text", len(clusters), sum(len(c.members) for c in clusters))
        if not arguments.keep:
            out.write_json(_line(cluster, records) for cluster in clusters)
            say(summary)
            return
        thinning = Thinning("text", arguments.keep, ranks)
        for cluster in clusters:
            near = {m.position: Nearness(m.similarity, m.distance) for m in cluster.members}
            thinning.add(Found("", cluster.representative, list(near)), near)
        if report:
            thinned = (thinning.applied(r, n, records.sighting) for n, r in enumerate(records))
            report.write_json(map(Outcome.report_line, thinned))
        left = (
            records.at(n, with_text=True) for n in range(len(records)) if n not in thinning.dropped
        )
        out.write_json(record_line(record.sighting) for record in left if counts(record))
        kept = records.counts.total() - records.counts["excluded"] - len(thinning.dropped)
        say(f"{summary}: {len(thinning.dropped):,} dropped, {kept:,} kept")


def _read(arguments: Namespace, source: Source, records: Documents) -> dict[int, int]:
    """Return how --prefer ranks the records, by position."""
    visits, wanted = list[int | None](), {"link_lists": True, "responses": bool(arguments.prefer)}
    with Crawl(source.rules) as crawl:
        for outcomes in source.outcomes(bool(arguments.report), prose=True, **wanted):
            visits += crawl.add(outcomes) if arguments.prefer else ()
            records.add(outcomes)
        verdicts = crawl.verdicts(arguments.prefer) if arguments.prefer else []
    records.texts.close_to_new()
    return {n: verdicts[visit].rank for n, visit in enumerate(visits) if visit is not None}


def _clusters(records: Documents, method: Method) -> list["TextCluster"]:
    from similarity.texts.cluster import Texts, clusters_of

    bare, textless = records.counts["bare"], records.counts["textless"]
    if not (records.counts["texts"] or textless):
        if records.counts["excluded"]:
            return []
        raise CommandFailed(
            "no record has a document: give a `text` or `html` column, a WARC, "
            "or .txt and .html files"
        )
    if bare:
        say(f"{bare:,} of the records have no document, and so join no cluster.")
    if textless:
        say(f"No text was found in {textless:,} of the documents, and so they join no cluster.")
    texts = Texts(records.texts.text, records.texts.lengths, records.hosts)
    return clusters_of(records.numbers, texts, method)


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
