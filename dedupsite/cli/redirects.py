"""`dedupsite redirects`. Nothing is stored, and on files Django is never loaded."""

import gc
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.options import (
    ROW_FORMATS,
    add_output_options,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_source_options,
    check_own_options,
    check_source,
    given_rules,
    given_scope,
    given_target,
    reading_options,
    take_piped_input,
)
from dedupsite.cli.common.outputs import Results, Target, outputs
from dedupsite.cli.common.sources import opened_source
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.outcomes import Totals
from dedupsite.dedup.parallel.forks import cores, forked
from dedupsite.dedup.run import Run
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from filters.rules import Rules
from filters.urls.canonical import canonical_url, host_of
from similarity.audit.redirects import NO_REDIRECT, Redirect, redirects_of
from similarity.audit.servers import count_left_out
from similarity.audit.survey import survey_of

if TYPE_CHECKING:
    from dedupsite.dedup.migration import PageWithText
    from similarity.migration.moves import Move

_SERVERS = ("nginx", "apache")
_FORMATS = (*ROW_FORMATS, "text", *_SERVERS)
_MAX_NAMED_HOSTS = 3


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument(
        "--to",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="a crawl of the new site: map each old page to its address there; "
        "with --collection, both are uploads, by number or file name",
    )
    add_output_options(parser, _FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    target = given_target(arguments, _FORMATS)
    gc.disable()  # Many objects and no cycles: collecting would only cost time.
    if arguments.to and arguments.collection is not None:
        _map_uploads(arguments, target)
        return
    if arguments.to:
        _map_files(arguments, target)
        return
    check_source(arguments)
    with (
        opened_source(arguments, None, decided=True, target=target) as (source, out, _),
        Crawl(source.rules, source.base) as crawl,
    ):
        for outcomes in source.outcomes(False, texts=False, responses=True):
            crawl.add(outcomes.parsed)
        survey = survey_of(
            crawl,
            source.options(arguments),
            lambda url: not source.scope.reason(url.url, url.response),
            source.decisions(crawl.places),
            with_links=False,
        )
        found = redirects_of(survey)
        rows = ({"from": each.source, "to": each.target, "reason": each.reason} for each in found)
        out.write_rows("redirects", {"from": str, "to": str, "reason": str}, rows, redirects=found)
        if found:
            _summarise_redirects(found, out)
        else:
            say(NOTHING_IN_SCOPE if source.scope and not survey.shown else NO_REDIRECT)


def _map_files(arguments: Namespace, target: Target) -> None:
    from dedupsite.dedup.migration import NothingToMap, migration_map

    take_piped_input(arguments)
    if not arguments.files:
        raise CommandFailed("give the old crawl before --to, and the new one after it")
    if (paths := [*arguments.files, *arguments.to]).count("-") > 1:
        raise CommandFailed("only one file can be standard input")
    scope, rules = given_scope(arguments), given_rules(arguments) or Rules()
    old, new = (partial(_read, arguments, own, rules) for own in (arguments.files, arguments.to))
    with (
        outputs(paths, also_used={"the rules file": arguments.rules}, target=target) as (out, _),
        forked(new) if cores() > 1 else nullcontext(new()) as new_crawl,
    ):
        try:
            moves = migration_map(_pages(old()), _pages(new_crawl), scope)
        except NothingToMap as error:
            raise CommandFailed(str(error)) from None
        _print_moves(moves, out)


def _map_uploads(arguments: Namespace, target: Target) -> None:
    """With the corrections that people made on the site."""
    from dedupsite.cli.common import django_setup

    if len(arguments.files) != 1 or len(arguments.to) != 1:
        raise CommandFailed("with --collection, give one upload before --to, and one after it")
    check_own_options(arguments)
    scope, names = given_scope(arguments), [*arguments.files, *arguments.to]
    with django_setup.database():
        from dedupsite.catalog.exports import corrected_moves
        from dedupsite.cli.common.following import finished_collection

        collection = django_setup.existing_collection(arguments.collection)
        old, new = (django_setup.existing_upload(collection, name) for name in names)
        with (
            finished_collection(collection, old),
            finished_collection(collection, new),
            outputs(also_used=django_setup.database_file(), target=target) as (out, _),
        ):
            _print_moves(corrected_moves(old, new, scope), out)


def _read(
    arguments: Namespace, paths: list[str], rules: Rules
) -> Iterator["PageWithText | Totals"]:
    """Yield a crawl's pages and then its totals. It prints nothing, as two may run at once."""
    from dedupsite.dedup.migration import site_pages

    options = reading_options(arguments)
    run = Run(rules, options.base)
    outcomes = run.in_memory(batches_of(paths, options, texts=False, responses=True))
    yield from site_pages(((own.name, own.parsed) for own in outcomes), rules, options.base)
    yield run.totals


def _pages(crawl: Iterable["PageWithText | Totals"]) -> Iterator["PageWithText"]:
    for item in crawl:
        if isinstance(item, Totals):
            summarise(item)
        else:
            yield item


def _print_moves(moves: Sequence["Move"], out: Results) -> None:
    from similarity.migration.moves import COLUMNS, SAME_ADDRESS

    found = [redirect for move in moves for redirect in move.redirects()]
    rows = (row for move in moves for row in move.rows())
    out.write_rows("migration", COLUMNS, rows, redirects=found)
    mapped = [move for move in moves if move.to]
    staying = sum(move.reason == SAME_ADDRESS for move in mapped)
    say(
        f"Of {len(moves):,} old pages, {len(mapped) - staying:,} have moved, {staying:,} keep "
        f"their address, and {len(moves) - len(mapped):,} have no sure match."
        if moves
        else NOTHING_IN_SCOPE
    )
    _say_counts("with no match", (move.reason for move in moves if not move.to))
    refused = (row["reason"] for move in mapped for row in move.rows() if not row["to"])
    _say_counts("addresses left alone", refused)
    _summarise_redirects(found, out)


def _say_counts(what: str, reasons: Iterable[str]) -> None:
    for reason, count in Counter(reasons).most_common():
        say(f"{count:>9,} {what}: {reason}")


def _summarise_redirects(found: list[Redirect], out: Results) -> None:
    """It names the targets' hosts, since a crawl of a staging site would send visitors there."""
    hosts = Counter(host_of(canonical_url(redirect.target)) for redirect in found)
    named = ", ".join(host for host, _ in hosts.most_common(_MAX_NAMED_HOSTS))
    where = f", to {named}{' and other hosts' * (len(hosts) > _MAX_NAMED_HOSTS)}" * bool(hosts)
    say(f"Redirects: {len(found):,}{where}.")
    if out.format in _SERVERS and (count := count_left_out(found)):
        say(f"{count:>9,} left out, as too long or as a server cannot tell them apart")
