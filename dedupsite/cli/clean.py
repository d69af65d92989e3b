"""`dedupsite clean`. On files nothing is stored, and Django is never loaded."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Mapping

from dedupsite.cli.common.crawls import read_crawl
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    FILE_HELP,
    add_prefer_option,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_shape_options,
    check_source,
    given_scope,
    shape_settings,
)
from dedupsite.cli.common.outputs import Output, outputs
from dedupsite.cli.common.sources import Source, opened_source, runs_in_memory
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.outcomes import Outcome
from similarity.keep import PURPOSES
from similarity.pages.advice import advise


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--collection",
        metavar="NAME",
        help="in place of files; it saves --for, --prefer and the template options",
    )
    parser.add_argument(
        "--apply", action="store_true", help="with --collection: store it as one decision"
    )
    parser.add_argument("--for", dest="purpose", choices=PURPOSES, help="default: pages")
    add_prefer_option(parser, "best")
    parser.add_argument(
        "--report", metavar="PATH", help="write what became of each record, and why"
    )
    add_scope_options(parser)
    add_shape_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_source(arguments)
    if arguments.files and arguments.apply:
        raise CommandFailed("--apply needs --collection: of files, nothing is stored")
    if arguments.apply and given_scope(arguments):
        raise CommandFailed("--apply stores the advice on a whole collection; leave the scope out")
    if runs_in_memory(arguments):
        with opened_source(arguments) as opened:
            _in_memory(arguments, *opened)
    else:
        _in_collection(arguments)


def _in_memory(arguments: Namespace, source: Source, out: Output, report: Output | None) -> None:
    purpose = arguments.purpose or source.settings.get("purpose", "pages")
    rules, options = source.rules, source.shape_options(arguments)
    if arguments.files and any(options) and purpose != "endpoints":
        raise CommandFailed("--significant, --slugs and --languages need --for endpoints")
    prefer = arguments.prefer or source.settings.get("prefer", "best")
    read = read_crawl(source, prefer, bool(report))
    advice = advise(read.visits, read.verdicts, purpose, rules, options)
    if report:
        report.write_json(map(Outcome.report_line, read.advised(advice)))
    kept = [url for url, n in read.new if url and (n is None or advice[n].stand_in == n)]
    out.write_urls(kept)
    drops = Counter(own.reason for n, own in enumerate(advice) if own.stand_in != n)
    doubts = Counter(own.reason for n, own in enumerate(advice) if own.stand_in == n and own.reason)
    _summarise(purpose, len(kept), drops, doubts)


def _in_collection(arguments: Namespace) -> None:
    from dedupsite.cli.common.django_setup import database, database_file, existing_collection

    with database():
        from dedupsite.catalog.exports import unchanged
        from dedupsite.cli.common.following import (
            check_judged,
            clustered,
            finish,
            finished_collection,
        )
        from dedupsite.review.decisions.advice import accept_all
        from dedupsite.review.decisions.versions import Refused
        from dedupsite.review.models import Action, Decision
        from dedupsite.review.queue import advised
        from dedupsite.review.queue.export import check_still_current

        given = {"purpose": arguments.purpose, "prefer": arguments.prefer, "pages": True}
        settings = {name: v for name, v in given.items() if v} | shape_settings(arguments)
        with (
            finished_collection(existing_collection(arguments.collection), decided=True) as found,
            outputs((), arguments.report, also_used=database_file()) as (out, report),
        ):
            clustering = clustered(found, settings)
            check_judged(clustering)
            effect = advised.effect_of(found, clustering)
            with unchanged(found, decided=True):
                if report:
                    report.write_json(advised.report_lines(found, clustering))
                out.write_urls(advised.clean_urls(found, clustering))
            check_still_current(clustering)
            _summarise(clustering.purpose, effect.kept, effect.drops, effect.doubts)
            if arguments.apply and effect.dropped:
                decision = Decision(collection=found, action=Action.ADVICE)
                try:
                    finish(accept_all(decision, clustering.version, wake_worker=False))
                except Refused:
                    raise CommandFailed(
                        "the collection changed, so nothing was stored; run it again"
                    ) from None
                clustered(found, {})
                say(f"Stored as decision {decision.pk}, which the site or the API can undo.")


def _summarise(
    purpose: str, kept: int, drops: Mapping[str, int], unsure: Mapping[str, int]
) -> None:
    went, doubts = Counter(drops), Counter(unsure)
    total = kept + went.total()
    say(
        f"Kept {kept:,} of {total:,} distinct URL{'s' * (total != 1)}, one for each {purpose[:-1]}."
    )
    for reason, count in went.most_common():
        say(f"{count:>9,} went: {reason}")
    if doubts:
        say(f"{doubts.total():,} of those kept could not be judged.")
    for reason, count in doubts.most_common():
        say(f"{count:>9,} stay: {reason}")
