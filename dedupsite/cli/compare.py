"""`dedupsite compare`. Nothing is stored, and on files Django is never loaded."""

import gc
import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of, name_of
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
from dedupsite.cli.common.terminal import has_piped_input, say, summarise
from dedupsite.dedup.compare import Comparison, NothingToCompare
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.dedup.scope import NOTHING_IN_SCOPE, Scope
from dedupsite.readers import Batch
from filters.rules import Rules
from filters.urls.spelling import mask_in_prose
from similarity.changes.ignored_text import BadPattern, IgnoredText
from similarity.changes.kinds import CHANGES, SiteChange

_FORMATS = (*ROW_FORMATS, "text")
_MAX_SUMMARISED, _MAX_QUOTED = 10, 120


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a file or folder, or - for standard input")
    new = parser.add_argument(
        "new", default="-", metavar="NEW", help="the same, of the later crawl; or pipe it in"
    )
    new.required = not has_piped_input()  # With nargs="?", it could not follow an option.
    parser.add_argument(
        "--collection", metavar="NAME", help="OLD and NEW are its uploads, by number or file name"
    )
    parser.add_argument("--diff", action="store_true", help="add the lines that went and came")
    parser.add_argument(
        "--by",
        choices=("url", "page", "site"),
        default="url",
        help="a line for each URL, for each page with its aliases, or for each site-wide change",
    )
    parser.add_argument(
        "--ignore-text",
        action="append",
        default=[],
        metavar="REGEX",
        help="leave out the text that matches; can be repeated",
    )
    add_output_options(parser, _FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    target = given_target(arguments, _FORMATS)
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    try:
        ignored = IgnoredText(arguments.ignore_text)
        (_of_files if arguments.collection is None else _in_collection)(arguments, ignored, target)
    except BadPattern as error:
        raise CommandFailed(f"--ignore-text: {error}") from None


def _of_files(arguments: Namespace, ignored: IgnoredText, target: Target) -> None:
    scope, paths = given_scope(arguments), [arguments.old, arguments.new]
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
        try:
            comparison = Comparison(old, new, rules, ignored)
        except NothingToCompare as error:
            raise CommandFailed(f"{name_of(paths[error.side])}: {error}") from None
        _print(comparison, arguments, scope, out)


def _read(dedup: Run, batches: Iterable[tuple[str, Batch]]) -> Iterator[Outcomes]:
    yield from dedup.in_memory(batches)
    summarise(dedup.totals)


def _in_collection(arguments: Namespace, ignored: IgnoredText, target: Target) -> None:
    from dedupsite.cli.common import django_setup

    check_own_options(arguments)
    if arguments.new == "-":
        raise CommandFailed("with --collection, OLD and NEW must both name uploads")
    scope = given_scope(arguments)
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
            _print(compare_uploads(old.pk, new.pk, ignored=ignored.patterns), arguments, scope, out)


def _print(comparison: Comparison, arguments: Namespace, scope: Scope, out: Results) -> None:
    counts, site_changes = Counter[str](), comparison.site_changes(scope)
    if arguments.by == "site":
        from dedupsite.writers.changes import SITE_COLUMNS

        rows = (change._asdict() for change in site_changes)
        out.write_rows("site-changes", SITE_COLUMNS, rows)
        say(f"Site-wide changes: {len(site_changes):,}.")
        return

    def counted() -> Iterator[str]:
        lines = comparison.page_lines if arguments.by == "page" else comparison.lines
        for change, line in lines(scope, arguments.diff):
            counts[change] += 1
            yield line

    if out.format == "jsonl":
        out.write_json(counted())
    else:
        from dedupsite.writers.changes import COLUMNS, PAGE_COLUMNS, change_cells, change_line

        changes, columns = (
            map(json.loads, counted()),
            PAGE_COLUMNS if arguments.by == "page" else COLUMNS,
        )
        out.write_rows(
            "changes", columns, map(change_cells, changes), text=map(change_line, changes)
        )
    say(", ".join(f"{counts[change]:,} {change}" for change in CHANGES))
    if scope and not counts:
        say(NOTHING_IN_SCOPE)
    _summarise_site_changes(site_changes)


def _summarise_site_changes(changes: list[SiteChange]) -> None:
    if changes:
        say(
            f"Site-wide changes, which count for no page: {len(changes):,}. `--by site` lists them."
        )
    for change in changes[:_MAX_SUMMARISED]:
        old, new = (
            f"“{text[:_MAX_QUOTED]}{'…' * (len(text) > _MAX_QUOTED)}”" if text else "nothing"
            for text in map(mask_in_prose, (change.old, change.new))
        )
        pages = f"{change.pages:>9,} page{'s' * (change.pages != 1)} of {change.site}"
        say(f"{pages}, {change.what}{', such as' * change.varies}: {old} → {new}")
