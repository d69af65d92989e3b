"""The jobs of the Queues page: whose each is, what holds it up, and which failures still count."""

from typing import NamedTuple

from dedupsite.jobs.kinds import Origin, origin_of
from dedupsite.jobs.models import Job, State, from_now
from dedupsite.jobs.schedules.registry import REGISTRY

_UNFINISHED_SHOWN, _ENDED_SHOWN, _MOST_FAILURES = 50, 10, 100
_CANCELLED_SHOWN_SECONDS = 24 * 3600


class Row(NamedTuple):
    job: Job
    origin: Origin


def open_failures() -> list[Row]:
    """Those that nobody has corrected, removed or dismissed, the latest first."""
    failed = Job.objects.filter(parent=None, state=State.FAILED, dismissed=False)
    rows = _rows(list(failed.order_by("-pk")[:_MOST_FAILURES]))
    return [row for row in rows if not (row.origin.outdated or _was_done_since(row.job))]


def job_rows(failures: list[Row]) -> list[Row]:
    """Cancelled jobs have rows of their own, where later work cannot push their Retry out."""
    whole = Job.objects.filter(parent=None).order_by("-finished_at", "-pk")
    cancelled = whole.filter(
        state=State.CANCELLED, finished_at__gt=from_now(-_CANCELLED_SHOWN_SECONDS)
    )
    return [
        *_rows(list(whole.unfinished().order_by("state", "pk")[:_UNFINISHED_SHOWN])),
        *failures[:_ENDED_SHOWN],
        *_rows(list(cancelled[:_UNFINISHED_SHOWN])),
        *_rows(list(whole.filter(state=State.DONE)[:_ENDED_SHOWN])),
    ]


def _rows(jobs: list[Job]) -> list[Row]:
    names = REGISTRY.collections() if jobs else {}
    rows = []
    for job in jobs:
        origin, own = origin_of(job), job.arguments.get("collection_id")
        if own in names:
            origin = origin._replace(collection=names[own])
        elif own is not None and job.is_cancellable:  # A deletion must still be finished.
            origin = origin._replace(outdated=True)
        rows.append(Row(job, origin))
    return rows


def _was_done_since(job: Job) -> bool:
    later = Job.objects.filter(pk__gt=job.pk, kind=job.kind, subject=job.subject, state=State.DONE)
    return job.arguments in later.order_by("-pk").values_list("arguments", flat=True)[:_ENDED_SHOWN]
