"""`dedupsite dedup`: against nothing but its files, against a seen-filter, or into a collection."""

import os
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import (
    are_long_lists,
    batches_of,
    name_of,
    say_warnings,
    stored_copy,
)
from dedupsite.cli.common.options import (
    FILE_HELP,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    given_rules,
    given_scope,
    reading_options,
)
from dedupsite.cli.common.outputs import Output, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.outcomes import Outcome, Totals
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.dedup.scope import Scope
from dedupsite.readers import ReadOptions
from dedupsite.readers.batch import Batch
from filters.batches import batched
from filters.rules import Rules

if TYPE_CHECKING:
    from dedupsite.catalog.models import Upload


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--collection", metavar="NAME", help="check against this collection, and add to it"
    )
    parser.add_argument(
        "--filter", metavar="URL", help="check against this seen-filter, such as bloom:///tmp/seen"
    )
    parser.add_argument("--background", action="store_true", help="only queue the import")
    parser.add_argument(
        "--report", metavar="PATH", help="write what became of each record, as JSON Lines"
    )
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    if arguments.background and arguments.collection is None:
        raise CommandFailed("--background needs --collection")
    if arguments.background and arguments.report:
        raise CommandFailed("--report cannot be written with --background, which only queues")
    if arguments.filter is not None and arguments.collection is not None:
        raise CommandFailed("give either --filter or --collection")
    options, rules, scope = (
        reading_options(arguments),
        given_rules(arguments),
        given_scope(arguments),
    )
    if arguments.background and scope:
        raise CommandFailed("a scope narrows what is printed, and --background prints nothing")
    used = {"the rules file": arguments.rules}
    if arguments.collection is not None:
        from dedupsite.cli.common.django_setup import database, database_file

        with (
            database(),
            outputs(arguments.files, arguments.report, also_used=used | database_file()) as both,
        ):
            _into_collection(arguments, options, rules, scope, *both)
        return
    if arguments.filter is not None:
        from filters.seen.opening import filter_path

        used["the filter"] = filter_path(arguments.filter)
    with outputs(arguments.files, arguments.report, also_used=used) as (out, report):
        dedup = Run(rules or Rules(), options.base, bool(report), scope)
        batches = batches_of(arguments.files, options, texts=False, responses=scope.needs_responses)
        if arguments.filter is not None:
            _through_filter(dedup, batches, arguments.filter, out, report)
        else:
            for outcomes in dedup.in_memory(batches, are_long_lists(arguments.files)):
                _print(outcomes, out, report)
        summarise(dedup.totals)


def _print(outcomes: Outcomes, out: Output, report: Output | None) -> None:
    if report:
        report.write_json(map(Outcome.report_line, outcomes))
    out.write_urls(outcomes.new_urls)


def _through_filter(
    dedup: Run, batches: Iterable[tuple[str, Batch]], url: str, out: Output, report: Output | None
) -> None:
    """A URL stays in the filter only if it was printed."""
    from filters import FilterError, open_filter

    try:
        with warnings.catch_warnings(), ExitStack() as stack:
            warnings.showwarning = lambda message, *_: say(f"Warning: {message}")
            try:
                seen = stack.enter_context(open_filter(url))
            except ValueError as error:
                raise CommandFailed(f"--filter: {error}") from None
            for outcomes in stack.enter_context(closing(dedup.through_filter(batches, seen))):
                _print(outcomes, out, report)
                if out.cut and report:  # Going on for its sake would record what nobody gets.
                    cause = f"the list's reader stopped early, so {report.name} was not completed"
                    say(f"dedupsite: {cause}")
                    raise BrokenPipeError
    except FilterError as error:
        raise CommandFailed(str(error)) from None


def _into_collection(
    arguments: Namespace,
    options: ReadOptions,
    rules: Rules | None,
    scope: Scope,
    out: Output,
    report: Output | None,
) -> None:
    """Each file becomes an upload, and this process runs its import."""
    from django.conf import settings
    from django.core.files import File

    from dedupsite.catalog.collections import get_or_create_collection, validate_name
    from dedupsite.catalog.records import first_rejections
    from dedupsite.catalog.uploads import add_upload, check_file
    from dedupsite.cli.common.django_setup import warn_of_partial_uploads
    from dedupsite.cli.common.following import imported

    validate_name(arguments.collection)
    background, totals, files, uploads = arguments.background, Totals(), [], []
    with ExitStack() as stack:
        for path in arguments.files:  # Every file is checked before the first is stored.
            copy = stack.enter_context(stored_copy(path, settings.HOME, settings.MAX_UPLOAD_BYTES))
            file = File(copy)
            file.size = copy.seek(0, os.SEEK_END)
            check_file(file, options)
            files.append((name_of(path), file))
        collection = get_or_create_collection(arguments.collection, rules)
        if rules is not None and rules != collection.rules:
            raise CommandFailed(
                f"the collection has other rules ({collection.rules}); leave the rule options out, "
                "or change them with `dedupsite rules`"
            )
        warn_of_partial_uploads(collection)
        for name, file in files:
            upload = add_upload(collection, file, name, options=options, wake_worker=background)
            if background:
                say(f"Queued {upload.name} as upload {upload.pk}.")
                continue
            uploads.append(upload := imported(upload))
            if not scope:
                _print_upload(upload, out, report)
            say_warnings(upload.name, upload.warnings)
            totals.add(upload.new, upload.duplicate, upload.rejected, upload.notes)
            totals.add_rejections(entry.outcome for entry in first_rejections(upload))
    if scope:  # Only now is each URL's latest response known.
        _print_in_scope(uploads, scope, totals, out, report)
        say("The excluded records are stored too, and count as seen.")
    if not background:
        summarise(totals)


def _print_upload(upload: "Upload", out: Output, report: Output | None) -> None:
    from dedupsite.catalog.records import all_entries, kept_urls

    try:
        # A reader that has had enough must not keep the remaining files from being stored.
        with suppress(BrokenPipeError):
            if report:
                entries = all_entries(upload.collection, upload)
                report.write_json(entry.outcome.report_line() for entry in entries)
            for piece in kept_urls(upload.collection, upload, with_dropped=True):
                out.write(piece.encode())
    except CommandFailed as error:
        command = f"dedupsite export --what distinct --upload {upload.pk}"
        raise CommandFailed(
            f"{error}; {upload.name} is stored, and `{command}` prints it"
        ) from None


def _print_in_scope(
    uploads: list["Upload"], scope: Scope, totals: Totals, out: Output, report: Output | None
) -> None:
    from dedupsite.catalog.records import Selection, all_entries

    selection = Selection(uploads[0].collection, scope.to_json())
    for upload in uploads:
        for entries in batched(selection.marked(all_entries(upload.collection, upload)), 1000):
            outcomes = [e.decided if e.excluded else e.outcome for e in entries]
            for entry in (entry for entry in entries if entry.excluded):
                totals.excluded[entry.excluded] += 1
                totals.add(-(not entry.first), -bool(entry.first), 0, {})
            if report:
                report.write_json(map(Outcome.report_line, outcomes))
            out.write_urls(each.sighting.url for each in outcomes if each.status == "new")
