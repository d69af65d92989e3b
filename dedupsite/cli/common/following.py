"""Runs a job in the foreground."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import timezone

from dedupsite.catalog.exports import job_ahead, partial_uploads
from dedupsite.catalog.models import Collection, Upload
from dedupsite.cli.common.django_setup import existing_collection
from dedupsite.cli.common.errors import CommandFailed, PartialList
from dedupsite.cli.common.terminal import progress_bar, say
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job, State
from dedupsite.jobs.workers.runner import POLL_SECONDS, run_all
from dedupsite.review.requests import analysis_ahead

_UNITS = {"bytes": "B", "URLs": " URLs"}


def follow(job: Job, own: bool = True) -> Job:
    """Run the job, or wait for the worker that took it, and return it when it has ended.

    Ctrl-C and SIGTERM cancel it, if it is the command's `own` and its kind allows.
    """
    said = ""
    try:
        with progress_bar(job.subject, _UNITS.get(job.unit, " records")) as advance:
            while job.unfinished:
                ran = run_job(job.pk, lambda running: advance(running.done, running.total))
                job.refresh_from_db()
                if job.unfinished and job.message not in ("", said):
                    say(said := job.message)
                if not ran and not _run_what_it_waits_for(job):
                    time.sleep(POLL_SECONDS)
                    advance(job.done, job.total)
    except KeyboardInterrupt:
        if own:
            outcome = "was cancelled" if cancel(job) else "will be finished by the next worker"
            say(f"The job “{job}” {outcome}.")
        raise
    return job


def _run_what_it_waits_for(job: Job) -> bool:
    """There may be no worker."""
    run_all("change rules")
    first = job
    while first.after and first.after.unfinished:
        first = first.after
    return first is not job and run_job(first.pk)


@contextmanager
def finished_collection(
    collection: Collection, upload: Upload | None = None, decided: bool = False
) -> Iterator[Collection]:
    """See through the jobs that would change a list, and give the collection as they leave it.

    After the block, raises PartialList if an upload or one of those jobs has stopped midway.
    """
    asked_at, stopped = timezone.now(), []
    while job := job_ahead(collection, upload, decided, asked_at):
        say(f"Waiting for the job “{job}”.")
        if follow(job, own=False).stopped:
            stopped.append(f"the job “{job}” stopped: {job.message or 'cancelled'}")
    if upload and not collection.uploads.filter(pk=upload.pk).exists():
        raise CommandFailed(f"upload {upload.pk} has been removed")
    stopped += [
        f"upload {partial.pk}, {partial.name!r}, stopped midway; resume it or remove it"
        for partial in partial_uploads(collection, upload)
    ]
    yield existing_collection(collection.name)
    if stopped:
        raise PartialList(f"the list is not whole: {'; '.join(stopped)}")


def finish(job: Job) -> Job:
    """Follow the job, and fail the command unless it succeeds."""
    if follow(job).state != State.DONE:
        raise CommandFailed(f"{job}: {job.message or 'cancelled'}")
    return job


def imported(upload: Upload) -> Upload:
    """See the import through, and return the upload afresh."""
    assert upload.job
    job = follow(upload.job)
    fresh = Upload.objects.select_related("collection").filter(pk=upload.pk).first()
    if fresh and fresh.finished_at:
        return fresh
    cause = job.message or "the import was cancelled"
    if fresh and fresh.is_partial:
        cause += f"; upload {fresh.pk} is partial, and `dedupsite remove` takes it out"
    raise CommandFailed(f"{upload.name}: {cause}")


def see_analysis_through(collection: Collection) -> None:
    """For totals, which need no whole list. It waits for no import, removal or change of rules."""
    asked_at = timezone.now()
    while not collection.uploads.jobs().exists() and (job := analysis_ahead(collection, asked_at)):
        follow(job, own=False)
