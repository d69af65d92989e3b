"""Spreads a job's work over as many workers as are free."""

import time
from collections.abc import Mapping, Sequence

from django.utils.translation import gettext_noop

from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.execution import JobFailed, run_job
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job, State

MOST_PARTS = 32
_POLL_SECONDS = 0.05


def share(lease: Lease, kind: str, parts: Sequence[Mapping[str, object]]) -> None:
    """Run a job of this kind for each set of arguments, and return when all are done.

    The caller takes parts too, so it never waits for a worker that does not exist. Each part adds
    one to its progress. If the caller dies and starts again, so do its parts: they must be safe
    to repeat.
    """
    job, done = lease.job, lease.job.done
    jobs = Job.objects.filter(parent=job)
    _clear(job)
    with lease.step(advances=False):
        for arguments in parts:
            enqueue(kind, job.subject, arguments, parent=job, wake_worker=len(parts) > 1)
    while unfinished := list(jobs.unfinished().order_by("pk").values_list("pk", flat=True)):
        # Other workers take them from the front.
        if not any(map(run_job, reversed(unfinished))):
            time.sleep(_POLL_SECONDS)
        lease.report(done + len(parts) - len(unfinished), job.total)
    if stopped := jobs.exclude(state=State.DONE).first():
        raise JobFailed(stopped.message or gettext_noop("a part of it was cancelled"))
    job.done = done + len(parts)
    _clear(job)


def _clear(job: Job) -> None:
    parts = Job.objects.filter(parent=job)
    for part in parts.unfinished():
        cancel(part)
    parts.delete()
