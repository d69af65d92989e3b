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
from dedupsite.dedup.outcomes import NO_DETAIL, Outcome
from dedupsite.dedup.pages import Crawl
from dedupsite.dedup.thinning import Thinning, describe_clusters, record_line
from filters.urls.canonical import host_of
from similarity.lsh.methods import DEFAULTS, Method
from similarity.texts.nearness import Nearness, text_cluster_json
from similarity.urls.cluster import Found

if TYPE_CHECKING:
    from dedupsite.review.models import Review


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
    with Crawl(source.rules) as crawl:
        records, hosts, visits = _read(arguments, source, crawl)
        verdicts = crawl.verdicts(arguments.prefer) if arguments.prefer else []
    ranks = {n: verdicts[visit].rank for n, visit in enumerate(visits) if visit is not None}
    sightings = [record.sighting for record in records]
    clusters = _clusters(records, hosts, method)
    summary = describe_clusters("text", len(clusters), sum(len(near) for _, near in clusters))
    if not arguments.keep:
        for_json = (
            (first, ((sightings[n].identifier, sightings[n].url, near[n]) for n in near))
            for first, near in clusters
        )
        out.write_json(text_cluster_json(sightings[n].identifier, m) + "\n" for n, m in for_json)
        say(summary)
        return
    thinning = Thinning("text", arguments.keep, ranks)
    for representative, near in clusters:
        thinning.add(Found("", representative, list(near)), near)
    if report:
        thinned = (thinning.applied(r, n, sightings.__getitem__) for n, r in enumerate(records))
        report.write_json(map(Outcome.report_line, thinned))
    kept = [r for n, r in enumerate(records) if n not in thinning.dropped and _counts(r)]
    out.write_json(record_line(record.sighting) for record in kept)
    say(f"{summary}: {len(thinning.dropped):,} dropped, {len(kept):,} kept")


def _counts(record: Outcome) -> bool:
    return not (record.rejection or record.drop)


def _read(
    arguments: Namespace, source: Source, crawl: Crawl
) -> tuple[list[Outcome], list[str], list[int | None]]:
    """Return every record with its document and columns, its host, and for --prefer its visit."""
    records, hosts = [], list[str]()
    texts: dict[str, str] = {}  # So that exact copies take the memory of one.
    visits, wanted = list[int | None](), {"link_lists": True, "responses": bool(arguments.prefer)}
    for outcomes in source.outcomes(bool(arguments.report), prose=True, **wanted):
        visits += crawl.add(outcomes) if arguments.prefer else ()
        hosts += (url and host_of(url) for url in outcomes.parsed.canonicals)
        details = outcomes.parsed.batch.details
        for index, outcome in enumerate(outcomes):
            detail = details.get(index, NO_DETAIL) if _counts(outcome) else NO_DETAIL
            if document := detail.document:
                text = texts.setdefault(document.text, document.text)
                html = document.html if arguments.keep else ""
                detail = detail._replace(
                    document=document._replace(text=text, html=html), response=None
                )
            records.append(outcome._replace(sighting=outcome.sighting._replace(detail=detail)))
    return records, hosts, visits


def _clusters(
    records: list[Outcome], hosts: list[str], method: Method
) -> list[tuple[int, dict[int, Nearness]]]:
    """Return each cluster's representative and members, as positions among the records."""
    from similarity.texts.cluster import cluster_texts

    documents = {n: d for n, r in enumerate(records) if (d := r.sighting.detail.document)}
    if not documents and any(record.drop for record in records):
        return []
    if not documents:
        raise CommandFailed(
            "no record has a document: give a `text` or `html` column, a WARC, "
            "or .txt and .html files"
        )
    # That no text was found in two pages does not make them alike.
    texts = {n: d.text for n, d in documents.items() if d.text or d.text_column}
    if bare := sum(map(_counts, records)) - len(documents):
        say(f"{bare:,} of the records have no document, and so join no cluster.")
    if textless := len(documents) - len(texts):
        say(f"No text was found in {textless:,} of the documents, and so they join no cluster.")
    numbers, own_hosts = list(texts), [hosts[n] for n in texts]
    return [
        (numbers[c.representative], {numbers[m.position]: Nearness(*m[1:]) for m in c.members})
        for c in cluster_texts(texts.values(), method.name, method.threshold, hosts=own_hosts)
    ]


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
