"""`dedup --collection`: each file becomes an upload, and this process runs its import."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.core.files import File

from dedupsite.catalog.collections import get_or_create_collection, validate_name
from dedupsite.catalog.entries import entries_at
from dedupsite.catalog.exports import all_entries, kept_urls
from dedupsite.catalog.intake import add_upload, check_file
from dedupsite.catalog.models import Rejection, Upload
from dedupsite.catalog.paging import page_of, within_upload
from dedupsite.cli.django_setup import warn_of_partial_uploads
from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.inputs import name_of, opened
from dedupsite.cli.terminal import SHOWN_REJECTIONS, progress_bar, summarise, write_out
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job
from dedupsite.jobs.runner import POLL_SECONDS
from dedupsite.readers.outcomes import Outcome, Totals


def dedup_into_collection(
    paths: Sequence[str], name: str, background: bool, report: IO[str] | None
) -> None:
    validate_name(name)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        # Every file is checked before the first is stored.
        files = [_checked(path, stack) for path in paths]
        collection = get_or_create_collection(name)
        warn_of_partial_uploads(collection)
        totals, upload = Totals(), None
        rejections: list[Outcome] = []
        for path, file in zip(paths, files, strict=True):
            upload = add_upload(
                collection, file, name_of(path), after=upload, wake_worker=background
            )
            if background:
                print(f"Queued {upload.name} as upload {upload.pk}.", file=sys.stderr)
                continue
            upload = _import(upload)
            _write_results(upload, report)
            totals.add(upload.new, upload.duplicate, upload.rejected)
            rejections += _first_rejections(upload)
    if not background:
        summarise(totals, rejections[:SHOWN_REJECTIONS])


def _checked(path: str, stack: ExitStack) -> File:
    """Return the input as a file that can be read twice, open until the stack closes."""
    source = stack.enter_context(opened(path))
    if path == "-" or not source.seekable():
        pipe, source = source, stack.enter_context(TemporaryFile(dir=settings.HOME))  # noqa: SIM115
        while source.tell() <= settings.MAX_UPLOAD_BYTES and (chunk := pipe.read(1 << 20)):
            source.write(chunk)
    file = File(source)
    file.size = source.seek(0, os.SEEK_END)
    check_file(file)
    return file


def _import(upload: Upload) -> Upload:
    """Run the import, or wait for the worker that took it, and return the upload afresh."""
    job = Job.objects.get(pk=upload.job_id or 0)
    try:
        with progress_bar(upload.name, upload.size) as advance:
            while job.unfinished:
                if not run_job(job.pk, lambda running: advance(running.done)):
                    time.sleep(POLL_SECONDS)
                    advance(job.done)
                job.refresh_from_db()
    except KeyboardInterrupt:
        # Left to run on, it would mark URLs as seen that nobody was ever given.
        cancel(job)
        print(f"Cancelled the import of {upload.name}; the site can resume it.", file=sys.stderr)
        raise
    fresh = Upload.objects.select_related("collection").filter(pk=upload.pk).first()
    if fresh and fresh.finished_at:
        return fresh
    cause = job.message or "the import was cancelled"
    left = (
        f"; the upload is partial, with {fresh.records:,} records"
        if fresh and fresh.records
        else ""
    )
    raise CommandFailed(f"{upload.name}: {cause}{left}")


def _write_results(upload: Upload, report: IO[str] | None) -> None:
    if report:
        entries = all_entries(upload.collection, upload)
        report.writelines(entry.outcome.report_line() for entry in entries)
    # A reader that has had enough must not keep the remaining files from being stored.
    with suppress(BrokenPipeError):
        for piece in kept_urls(upload.collection, upload):
            write_out(piece)


def _first_rejections(upload: Upload) -> list[Outcome]:
    rows = within_upload(Rejection.objects.filter(collection=upload.collection), upload)
    places = page_of(rows, {}).ids[:SHOWN_REJECTIONS]
    return [entry.outcome for entry in entries_at(upload.collection, places)]
