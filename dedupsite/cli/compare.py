"""`dedupsite compare`. Nothing is stored, and on files Django is never loaded."""

import gc
import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.options import (
    ROW_FORMATS,
    add_output_options,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    check_own_options,
    given_rules,
    given_scope,
    given_target,
    reading_options,
)
from dedupsite.cli.common.outputs import Results, Target, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.compare import Comparison
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.dedup.scope import NOTHING_IN_SCOPE, Scope
from dedupsite.readers import Batch
from filters.rules import Rules
from similarity.pages.changes import CHANGES

_FORMATS = (*ROW_FORMATS, "text")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a file or folder, or - for standard input")
    parser.add_argument("new", metavar="NEW", help="the same, of the later crawl")
    parser.add_argument(
        "--collection", metavar="NAME", help="OLD and NEW are its uploads, by number or file name"
    )
    parser.add_argument("--diff", action="store_true", help="add the lines that went and came")
    add_output_options(parser, _FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    target = given_target(arguments, _FORMATS)
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    scope, paths = given_scope(arguments), [arguments.old, arguments.new]
    if arguments.collection is not None:
        check_own_options(arguments)
        _in_collection(arguments, scope, target)
        return
    if paths == ["-", "-"]:
        raise CommandFailed("only one of OLD and NEW can be standard input")
    options, rules = reading_options(arguments), given_rules(arguments) or Rules()
    with outputs(paths, also_used={"the rules file": arguments.rules}, target=target) as (out, _):
        old, new = (
            _read(
                Run(rules, options.base), batches_of([path], options, texts=False, responses=True)
            )
            for path in paths
        )
        _print(Comparison(old, new, rules), scope, arguments.diff, out)


def _read(dedup: Run, batches: Iterable[tuple[str, Batch]]) -> Iterator[Outcomes]:
    yield from dedup.in_memory(batches)
    summarise(dedup.totals)


def _in_collection(arguments: Namespace, scope: Scope, target: Target) -> None:
    from dedupsite.cli.common import django_setup

    with django_setup.database():
        from dedupsite.catalog.exports import compare_uploads
        from dedupsite.cli.common.following import finished_collection

        collection = django_setup.existing_collection(arguments.collection)
        old, new = (
            django_setup.existing_upload(collection, n) for n in (arguments.old, arguments.new)
        )
        with (
            finished_collection(collection, old),
            finished_collection(collection, new),
            outputs(also_used=django_setup.database_file(), target=target) as (out, _),
        ):
            _print(compare_uploads(old.pk, new.pk), scope, arguments.diff, out)


def _print(comparison: Comparison, scope: Scope, with_diff: bool, out: Results) -> None:
    counts = Counter[str]()

    def counted() -> Iterator[str]:
        for change, line in comparison.lines(scope, with_diff):
            counts[change] += 1
            yield line

    if out.format == "jsonl":
        out.write_json(counted())
    else:
        from dedupsite.writers.changes import COLUMNS, change_cells, change_line

        changes = map(json.loads, counted())
        out.write_rows(
            "changes", COLUMNS, map(change_cells, changes), text=map(change_line, changes)
        )
    say(", ".join(f"{counts[change]:,} {change}" for change in CHANGES))
    if scope and not counts:
        say(NOTHING_IN_SCOPE)
