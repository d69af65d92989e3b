"""`dedup --collection`: each file becomes an upload, and this process runs its import."""

import os
from argparse import Namespace
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile

from django.conf import settings
from django.core.files import File

from dedupsite.catalog.collections import get_or_create_collection, validate_name
from dedupsite.catalog.models import Rejection, Upload
from dedupsite.catalog.records.entries import entries_at
from dedupsite.catalog.records.stream import all_entries, kept_urls
from dedupsite.catalog.uploads.accept import add_upload, check_file
from dedupsite.cli.common.django_setup import warn_of_partial_uploads
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.following import follow
from dedupsite.cli.common.inputs import is_folder, name_of, opened, say_warnings, zipped_folder
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import SHOWN_REJECTIONS, say, summarise
from dedupsite.db.cursors import page_of, within_upload
from dedupsite.dedup.outcomes import Outcome, Totals
from dedupsite.readers import ReadOptions
from filters.rules import Rules


def dedup_into_collection(
    arguments: Namespace,
    options: ReadOptions,
    rules: Rules | None,
    out: Output,
    report: Output | None,
) -> None:
    validate_name(arguments.collection)
    background = arguments.background
    with ExitStack() as stack:
        # Every file is checked before the first is stored.
        files = [(name_of(path), _checked(path, options, stack)) for path in arguments.files]
        collection = get_or_create_collection(arguments.collection, rules)
        if rules is not None and rules != collection.rules:
            raise CommandFailed(
                f"the collection has other rules ({collection.rules}); leave the rule options out, "
                "or change them with `dedupsite rules`"
            )
        warn_of_partial_uploads(collection)
        totals = Totals()
        rejections: list[Outcome] = []
        for name, file in files:
            upload = add_upload(collection, file, name, options=options, wake_worker=background)
            if background:
                say(f"Queued {upload.name} as upload {upload.pk}.")
                continue
            upload = _import(upload)
            _write_results(upload, out, report)
            say_warnings(upload.name, upload.warnings)
            totals.add(upload.new, upload.duplicate, upload.rejected, upload.notes)
            rejections += _first_rejections(upload)
    if not background:
        summarise(totals, rejections[:SHOWN_REJECTIONS])


def _checked(path: str, options: ReadOptions, stack: ExitStack) -> File:
    """Return the input as a file that can be read twice, open until the stack closes."""
    source = stack.enter_context(
        zipped_folder(path, settings.HOME) if is_folder(path) else opened(path)
    )
    if path == "-" or not source.seekable():
        pipe, source = source, stack.enter_context(TemporaryFile(dir=settings.HOME))  # noqa: SIM115
        while source.tell() <= settings.MAX_UPLOAD_BYTES and (chunk := pipe.read(1 << 20)):
            source.write(chunk)
    file = File(source)
    file.size = source.seek(0, os.SEEK_END)
    check_file(file, options)
    return file


def _import(upload: Upload) -> Upload:
    """See the import through, and return the upload afresh."""
    assert upload.job
    job = follow(upload.job, unit="B")
    fresh = Upload.objects.select_related("collection").filter(pk=upload.pk).first()
    if fresh and fresh.finished_at:
        return fresh
    cause = job.message or "the import was cancelled"
    if fresh and fresh.is_partial:
        cause += f"; upload {fresh.pk} is partial, and `dedupsite remove` takes it out"
    raise CommandFailed(f"{upload.name}: {cause}")


def _write_results(upload: Upload, out: Output, report: Output | None) -> None:
    try:
        # A reader that has had enough must not keep the remaining files from being stored.
        with suppress(BrokenPipeError):
            if report:
                entries = all_entries(upload.collection, upload)
                report.write_json(entry.outcome.report_line() for entry in entries)
            for piece in kept_urls(upload.collection, upload, with_dropped=True):
                out.write(piece.encode())
    except CommandFailed as error:
        advice = f"{upload.name} is stored, and `dedupsite export --upload {upload.pk}` prints it"
        raise CommandFailed(f"{error}; {advice}") from None


def _first_rejections(upload: Upload) -> list[Outcome]:
    rows = within_upload(Rejection.objects.filter(collection=upload.collection), upload)
    places = page_of(rows, {}).ids[:SHOWN_REJECTIONS]
    return [entry.outcome for entry in entries_at(upload.collection, places)]
