"""`dedupsite documents`. Nothing is stored, and on files Django is never loaded."""

import gc
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    ROW_FORMATS,
    add_output_options,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_source_options,
    check_source,
    given_target,
)
from dedupsite.cli.common.outputs import Results, Target, outputs
from dedupsite.cli.common.sources import opened_source
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.clean.clean_list import Summary
from dedupsite.dedup.corpus.document_list import COLUMNS
from dedupsite.dedup.outcomes import Outcome
from dedupsite.interface.steps import Task, document_list, earlier_file, near_copy_method
from dedupsite.readers import InputError
from similarity.lsh.methods import Method

if TYPE_CHECKING:
    from dedupsite.dedup.corpus.document_changes import DocumentChanges

_STATE_FORMATS = ("jsonl", "csv", "parquet")


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument(
        "--markdown", action="store_true", help="keep headings, lists, tables, code and links"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="T",
        help="also drop near-duplicates of this similarity or more, such as 0.8",
    )
    parser.add_argument(
        "--since", metavar="EARLIER", help="print only what differs from this earlier output"
    )
    parser.add_argument(
        "--state",
        metavar="PATH",
        help="with --since: write the full new list, for the next run; it may be EARLIER",
    )
    parser.add_argument(
        "--report", metavar="PATH", help="write what became of each record, and why"
    )
    add_output_options(parser, ROW_FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_source(arguments)
    target, method = given_target(arguments, ROW_FORMATS), _method(arguments.threshold)
    used = {
        "the rules file": arguments.rules,
        "--since": arguments.since,
        "--state": arguments.state,
    }
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    with ExitStack() as stack:
        # The state takes its name last, so changes that were not printed come again.
        state = stack.enter_context(_state_output(arguments))[0] if arguments.state else None
        source, out, report = stack.enter_context(
            opened_source(arguments, arguments.report, also_used=used, decided=True, target=target)
        )
        batches, options = source.parsed(texts=bool(source.collection)), source.options(arguments)
        task = Task(batches, source.base, options, source.scope, bool(report), source.decisions)
        earlier = earlier_file(arguments.since) if arguments.since else None
        try:
            found, changes = stack.enter_context(
                document_list(task, arguments.markdown, method, earlier)
            )
        except InputError as error:  # The crawl's own errors have been given their file's name.
            raise CommandFailed(f"--since {arguments.since}: {error}") from None
        summarise(found.totals)
        if report:
            report.write_json(map(Outcome.report_line, found.outcomes()))
        if changes is None:
            out.write_rows("documents", COLUMNS, (each.row for each in found.documents()))
        else:
            _print_changes(changes, out, state)
    _summarise(found.summary, found.count, changes)


def _method(threshold: float | None) -> Method | None:
    try:
        return near_copy_method(threshold)
    except ValueError as error:
        raise CommandFailed(str(error)) from None


def _state_output(arguments: Namespace) -> AbstractContextManager[tuple[Results, object]]:
    from dedupsite.cli.common.formats import chosen_format

    if not arguments.since:
        raise CommandFailed("--state needs --since: without it, the output is the full list")
    target = Target(arguments.state, chosen_format(arguments.state, None, _STATE_FORMATS))
    return outputs(arguments.files, also_used={"the rules file": arguments.rules}, target=target)


def _print_changes(changes: "DocumentChanges", out: Results, state: Results | None) -> None:
    from dedupsite.dedup.corpus.document_changes import CHANGE_COLUMNS

    out.write_rows("documents", CHANGE_COLUMNS, changes.differences())
    if state:
        state.write_rows("documents", COLUMNS, changes.state())


def _summarise(summary: Summary, count: int, changes: "DocumentChanges | None") -> None:
    left_out = summary.drops.total()
    say(f"Documents: {count:,}. Distinct URLs left out: {left_out:,}.")
    for reason, number in sorted(summary.drops.items(), key=lambda each: (-each[1], each[0])):
        say(f"{number:>9,} {reason}")
    if changes is not None:
        say(", ".join(f"{number:,} {change}" for change, number in changes.counts.items()))
