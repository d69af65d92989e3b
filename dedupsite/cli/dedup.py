"""`dedupsite dedup`: against nothing but its files, against a seen-filter, or into a collection."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import (
    are_long_lists,
    batches_of,
)
from dedupsite.cli.common.options import (
    FILE_HELP,
    URL_FORMATS,
    add_output_options,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    given_rules,
    given_scope,
    given_target,
    reading_options,
)
from dedupsite.cli.common.outputs import Output, Results, outputs
from dedupsite.cli.common.terminal import has_piped_input, say, summarise
from dedupsite.dedup.outcomes import Outcome
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.readers.batch import Batch
from filters.rules import Rules

_USE_KEY = "to print whole records, name a field with --key, as in --key text"


def add_arguments(parser: ArgumentParser) -> None:
    files = parser.add_argument("files", nargs="+", default=["-"], metavar="FILE", help=FILE_HELP)
    files.required = not has_piped_input()
    parser.add_argument(
        "--key",
        action="append",
        metavar="FIELD,...",
        help="print whole records, the first of each key; a nested field has a dotted name",
    )
    parser.add_argument(
        "--collection", metavar="NAME", help="check against this collection, and add to it"
    )
    parser.add_argument(
        "--filter", metavar="URL", help="check against this seen-filter, such as redis://host/0"
    )
    parser.add_argument("--background", action="store_true", help="only queue the import")
    parser.add_argument(
        "--report", metavar="PATH", help="write what became of each record, as JSON Lines"
    )
    add_output_options(parser, URL_FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    if arguments.key:
        from dedupsite.cli.common.keyed import dedup_by_key

        dedup_by_key(arguments, _used_files(arguments))
        return
    if arguments.background and arguments.collection is None:
        raise CommandFailed("--background needs --collection")
    if arguments.background and arguments.report:
        raise CommandFailed("--report cannot be written with --background, which only queues")
    if arguments.background and (arguments.output or arguments.output_format):
        raise CommandFailed("--background only queues, so there is no output for -o or a format")
    target = given_target(arguments, URL_FORMATS)
    if arguments.filter is not None and arguments.collection is not None:
        raise CommandFailed("give either --filter or --collection")
    options, rules, scope = (
        reading_options(arguments),
        given_rules(arguments),
        given_scope(arguments),
    )
    if arguments.background and scope:
        raise CommandFailed("a scope narrows what is printed, and --background prints nothing")
    if arguments.collection is not None:
        from dedupsite.cli.common.django_setup import database

        with database():
            from dedupsite.cli.common.uploading import into_collection

            into_collection(arguments, options, rules, scope, target)
        return
    used, unprinted = _used_files(arguments), _Unprinted()
    with (
        ExitStack() as afterwards,
        outputs(arguments.files, arguments.report, also_used=used, target=target) as (out, report),
    ):
        dedup = Run(rules or Rules(), options.base, bool(report), scope)
        batches = batches_of(arguments.files, options, texts=False, responses=scope.needs_responses)
        batches = unprinted.counting(batches)
        with out.collecting_urls():
            if arguments.filter is not None:
                _through_filter(dedup, batches, arguments.filter, out, report, afterwards)
            else:
                for outcomes in dedup.in_memory(batches, are_long_lists(arguments.files)):
                    _print(outcomes, out, report)
            if unprinted.documents and not unprinted.urls and not report:
                raise CommandFailed(f"no record has a URL to print; {_USE_KEY}")
        if arguments.filter is not None and not out.is_immediate:
            out.sync()
        summarise(dedup.totals)
        if unprinted.documents:
            say(f"{unprinted.documents:,} of the records have no URL to print; {_USE_KEY}.")


def _used_files(arguments: Namespace) -> dict[str, Any]:
    used = {"the rules file": arguments.rules}
    if arguments.filter is not None:
        from filters.seen.opening import filter_path

        used["the filter"] = filter_path(arguments.filter)
    return used


class _Unprinted:
    """Counts the records that are documents without a URL, for which a list has no line."""

    documents = urls = 0

    def counting(self, batches: Iterable[tuple[str, Batch]]) -> Iterator[tuple[str, Batch]]:
        for name, batch in batches:
            bare = sum(not batch.texts[n] and n not in batch.rejections for n in batch.details)
            self.documents += bare
            self.urls += len(batch) - len(batch.rejections) - bare
            yield name, batch


def _print(outcomes: Outcomes, out: Output, report: Output | None) -> None:
    if report:
        report.write_json(map(Outcome.report_line, outcomes))
    out.write_urls(outcomes.new_urls)


def _through_filter(
    dedup: Run,
    batches: Iterable[tuple[str, Batch]],
    url: str,
    out: Results,
    report: Output | None,
    afterwards: ExitStack,
) -> None:
    """A URL is added to the filter only after it was printed, or its file has taken its name.

    `afterwards` ends after the outputs.
    """
    from dedupsite.cli.common.seen import check_delivered, filter_for

    with ExitStack() as stack:
        seen = filter_for(url, out, stack, afterwards)
        for outcomes in stack.enter_context(closing(dedup.through_filter(batches, seen))):
            _print(outcomes, out, report)
            check_delivered(out, report, bool(outcomes.new))
