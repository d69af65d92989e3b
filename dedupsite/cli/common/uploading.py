"""`dedup --collection`: each file becomes an upload, and this process runs its import."""

import fcntl
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.core.files import File

from dedupsite.catalog.collections import get_or_create_collection, validate_name
from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.records import Entry, Selection, all_entries, first_rejections
from dedupsite.catalog.uploads import Printing, add_upload, check_file
from dedupsite.cli.common.django_setup import database_file
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.following import imported
from dedupsite.cli.common.inputs import name_of, say_warnings, stored_copy
from dedupsite.cli.common.outputs import Output, Results, Target, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.outcomes import Outcome, Totals
from dedupsite.dedup.scope import Scope
from dedupsite.readers import ReadOptions
from filters.batches import batched
from filters.rules import Rules

Files = Sequence[tuple[str, File]]


def into_collection(
    arguments: Namespace, options: ReadOptions, rules: Rules | None, scope: Scope, target: Target
) -> None:
    validate_name(arguments.collection)
    used = {"the rules file": arguments.rules} | database_file()
    with ExitStack() as stack:
        with outputs(arguments.files, arguments.report, also_used=used, target=target) as both:
            out, report = both
            # Every file is checked before the first is stored.
            files = [(name_of(path), _checked(stack, path, options)) for path in arguments.files]
            collection = _collection(arguments.collection, rules)
            if arguments.background:
                for name, file in files:
                    upload = add_upload(collection, file, name, options=options)
                    say(f"Queued {upload.name} as upload {upload.pk}.")
                return
            stack.enter_context(_turn(collection))
            printing = Printing(collection)
            with out.collecting_urls():
                totals = _Run(printing, scope, out, report).run(files, options)
            out.sync()
            summarise(totals)
        printing.finish()


def _checked(stack: ExitStack, path: str, options: ReadOptions) -> File:
    copy = stack.enter_context(stored_copy(path, settings.HOME, settings.MAX_UPLOAD_BYTES))
    file = File(copy)
    file.size = copy.seek(0, os.SEEK_END)
    check_file(file, options)
    return file


def _collection(name: str, rules: Rules | None) -> Collection:
    collection = get_or_create_collection(name, rules)
    if rules is not None and rules != collection.rules:
        raise CommandFailed(
            f"the collection has other rules ({collection.rules}); leave the rule options out, "
            "or change them with `dedupsite rules`"
        )
    return collection


@contextmanager
def _turn(collection: Collection) -> Iterator[None]:
    """Without it, a run would also print the URLs that another is about to print."""
    with (settings.HOME / f"dedup-{collection.pk}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another `dedup` into this collection.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class _Run:
    def __init__(
        self, printing: Printing, scope: Scope, out: Results, report: Output | None
    ) -> None:
        self._printing, self._scope, self._out, self._report = printing, scope, out, report
        self._totals = Totals()

    def run(self, files: Files, options: ReadOptions) -> Totals:
        waiting = []
        for name, file in files:
            upload = imported(self._printing.add_upload(file, name, options))
            overdue = self._printing.overdue(upload)
            if self._scope:  # Only after the last file is each URL's latest response known.
                waiting.append((upload, overdue))
            else:
                self._print_all(upload, overdue)
            say_warnings(upload.name, upload.warnings)
            new, duplicate = upload.new + len(overdue), upload.duplicate - len(overdue)
            self._totals.add(new, duplicate, upload.rejected, upload.notes)
            self._totals.add_rejections(entry.outcome for entry in first_rejections(upload))
        for upload, overdue in waiting:
            self._print_in_scope(upload, overdue)
        return self._totals

    def _print_all(self, upload: Upload, overdue: dict[int, int]) -> None:
        # A reader that has had enough must not keep the remaining files from being stored.
        with suppress(BrokenPipeError):
            if self._report:
                entries = all_entries(upload.collection, upload)
                self._report.write_json(_outcome(each, overdue).report_line() for each in entries)
            for piece in self._printing.urls(upload, overdue):
                if self._out.format == "text":
                    self._out.write(piece.encode())
                else:
                    self._out.write_urls(piece.split("\n"))

    def _print_in_scope(self, upload: Upload, overdue: dict[int, int]) -> None:
        selection = Selection(upload.collection, self._scope.to_json())
        for entries in batched(selection.marked(all_entries(upload.collection, upload)), 1000):
            for entry in entries:
                self._printing.note_scoped(entry, overdue)
                if entry.excluded:
                    is_new = not entry.first or entry.place in overdue
                    self._totals.excluded[entry.excluded] += 1
                    self._totals.add(-is_new, -(not is_new), 0, {})
            outcomes = [_outcome(entry, overdue) for entry in entries]
            if self._report:
                self._report.write_json(map(Outcome.report_line, outcomes))
            self._out.write_urls(each.sighting.url for each in outcomes if each.status == "new")


def _outcome(entry: Entry, overdue: dict[int, int]) -> Outcome:
    if entry.excluded:
        return entry.decided
    return entry.outcome._replace(first=None) if entry.place in overdue else entry.outcome
