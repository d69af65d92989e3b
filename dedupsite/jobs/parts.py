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


def share(
    lease: Lease, kind: str, parts: Sequence[Mapping[str, object]], sizes: Sequence[int] = ()
) -> None:
    """Run a job of this kind for each set of arguments, and return when all are done.

    The caller takes parts too, so it never waits for a worker that does not exist. Each part adds
    its size, or else one, to the caller's progress as it goes. If the caller dies and starts
    again, so do its parts: they must be safe to repeat.
    """
    job, sizes = lease.job, sizes or [1] * len(parts)
    jobs, done_after = Job.objects.filter(parent=job), job.done + sum(sizes)
    clear_parts(job)
    with lease.step(advances=False):
        size_of = {
            enqueue(kind, job.subject, arguments, parent=job, wake_worker=len(parts) > 1).pk: size
            for arguments, size in zip(parts, sizes, strict=True)
        }

    def report(_: Job | None = None) -> list[int]:
        """Returns the unfinished parts."""
        rows = list(jobs.unfinished().order_by("pk").values_list("pk", "done", "total"))
        left = sum(size_of.get(pk, 0) * (1 - (total and done / total)) for pk, done, total in rows)
        lease.report(int(done_after - left), job.total)
        return [pk for pk, _, _ in rows]

    while unfinished := report():
        # Other workers take them from the front.
        if not any(run_job(pk, report) for pk in reversed(unfinished)):
            time.sleep(_POLL_SECONDS)
    if stopped := jobs.exclude(state=State.DONE).first():
        raise JobFailed(stopped.message or gettext_noop("a part of it was cancelled"))
    job.done = done_after
    clear_parts(job)


def clear_parts(job: Job) -> None:
    parts = Job.objects.filter(parent=job)
    for part in parts.unfinished():
        cancel(part)
    parts.delete()
