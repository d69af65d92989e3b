"""Starting, cancelling and retrying jobs."""

from collections.abc import Mapping

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from dedupsite.jobs.kinds import KINDS, is_cancellable
from dedupsite.jobs.models import STOPPED, Job, State
from dedupsite.jobs.waking import wake


def enqueue(
    kind: str,
    subject: str,
    arguments: Mapping[str, object],
    *,
    after: Job | None = None,
    parent: Job | None = None,
    wake_worker: bool = True,
) -> Job:
    """Store a job, and wake a worker once the transaction commits. It runs even if that fails.

    With `after`, it starts only when that job has ended, in whatever way.
    """
    job = Job.objects.create(
        kind=kind, subject=subject[:255], arguments=arguments, after=after, parent=parent
    )
    if wake_worker:
        _wake_on_commit(job)
    return job


def cancel(job: Job) -> bool:
    """Stop a job and its parts: no step commits afterwards. Returns False if that cannot be."""
    if not is_cancellable(job.kind):
        return False
    unfinished = Job.objects.filter(Q(pk=job.pk) | Q(parent=job)).unfinished()
    return bool(
        unfinished.update(
            state=State.CANCELLED, token="", held_until=None, message="", finished_at=Now()
        )
    )


def retry(job: Job) -> bool:
    """Have a failed or cancelled job go on from its last step. Returns False for any other."""
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    start_anew = KINDS[job.kind].start_anew if job.kind in KINDS else None
    if start_anew and stopped.filter(state=State.FAILED).exists():
        return start_anew(job)
    if not stopped.update(
        state=State.WAITING, stalls=0, message="", woken_at=None, finished_at=None, dismissed=False
    ):
        return False
    _wake_on_commit(job)
    return True


def dismiss(job: Job) -> bool:
    """End a failure's alarm. The job stays in the list of all, and can still be retried."""
    return bool(Job.objects.filter(pk=job.pk, state=State.FAILED).update(dismissed=True))


def _wake_on_commit(job: Job) -> None:
    transaction.on_commit(lambda: wake(Job.objects.filter(pk=job.pk).due()))
