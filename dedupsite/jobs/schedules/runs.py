"""Starts the runs of schedules, and does their chores."""

from datetime import datetime

from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import UNFINISHED, Job, Schedule
from dedupsite.jobs.schedules.cron import next_run
from dedupsite.jobs.schedules.registry import REGISTRY, Said

KIND = gettext_noop("schedule")
_SHOWN_PROBLEMS = 5


def start_due_runs() -> None:
    """Start one run of each schedule whose time has come, however many times were missed.

    Any number of processes can call this at once. A schedule whose last run is not over stays due.
    """
    due = Schedule.objects.filter(enabled=True, next_run_at__lte=Now())
    for pk in list(due.exclude(job__state__in=UNFINISHED).values_list("pk", flat=True)):
        with short_transaction():
            schedule = due.select_for_update().annotate(now=Now()).filter(pk=pk).first()
            if schedule and _start(schedule):
                plan(schedule, schedule.now)


def run_now(schedule_id: int) -> bool:
    """Start a run out of turn. Returns False if one is under way."""
    with short_transaction():
        return _start(Schedule.objects.select_for_update().get(pk=schedule_id))


def plan(schedule: Schedule, now: datetime) -> None:
    schedule.next_run_at = next_run(schedule.cron, schedule.time_zone, now)
    schedule.save(update_fields=["next_run_at"])


def _start(schedule: Schedule) -> bool:
    if schedule.job and schedule.job.unfinished:
        return False
    # The run takes the chores along, so editing the schedule does not disturb it.
    arguments = {
        "schedule_id": schedule.pk,
        "collection_id": schedule.collection_id,
        "chores": schedule.chores,
    }
    schedule.job = enqueue(KIND, schedule.name, arguments)
    schedule.save(update_fields=["job"])
    return True


def do_chores(
    lease: Lease, schedule_id: int, collection_id: int | None, chores: dict[str, dict[str, object]]
) -> None:
    """Do each in turn. One that meets a problem lets the rest go on, and the run then fails."""
    job = lease.job
    if not Schedule.objects.filter(pk=schedule_id, job=job).exists():
        raise JobFailed(gettext_noop("the schedule was deleted, or has run again since"))
    if unknown := chores.keys() - REGISTRY.chores.keys():
        raise JobFailed(
            gettext_noop("this version of dedupsite has no chore called {name}").format(
                name=repr(min(unknown))
            )
        )
    for name, chore in REGISTRY.ranked().items():
        if name in chores and name not in job.position.get("done", []):
            job.position.setdefault("chore", {})
            said = chore.run(lease, collection_id, **chores[name])
            with lease.step():
                done = [*job.position.get("done", []), name]
                job.position = {"done": done, "said": [*job.position.get("said", []), *said]}
                job.done, job.total = len(done), len(chores)
    if problems := [line for line in results_of(job) if line.problem]:
        causes = "; ".join(p.phrase % p.values for p in problems[:_SHOWN_PROBLEMS])
        raise JobFailed(gettext_noop("not all went well: {causes}").format(causes=causes))


def results_of(job: Job) -> list[Said]:
    return [Said(*line) for line in job.position.get("said", [])]
