"""Starts the runs of schedules, and does their tasks."""

from datetime import datetime

from django.db.models.functions import Now
from django.urls import reverse
from django.utils.translation import gettext_noop

from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.kinds import Origin
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import UNFINISHED, Job, Schedule
from dedupsite.jobs.schedules.cron import next_run
from dedupsite.jobs.schedules.registry import REGISTRY, Result
from filters.messages import Message, as_stored, from_stored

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


def run_again(job: Job) -> bool:
    """Start a new run, with the schedule as it is now: editing it may have been the cure."""
    own = job.arguments.get("schedule_id", 0)
    return Schedule.objects.filter(pk=own).exists() and run_now(own)


def origin(job: Job) -> Origin:
    if not (schedule := Schedule.objects.filter(pk=job.arguments.get("schedule_id", 0)).first()):
        return Origin(outdated=True)
    page = reverse("admin:jobs_schedule_change", args=[schedule.pk])
    return Origin(page=page, outdated=schedule.job_id != job.pk)


def plan(schedule: Schedule, now: datetime) -> None:
    schedule.next_run_at = next_run(schedule.cron, schedule.time_zone, now)
    schedule.save(update_fields=["next_run_at"])


def _start(schedule: Schedule) -> bool:
    if schedule.job and schedule.job.unfinished:
        return False
    # The run takes the tasks along, so editing the schedule does not disturb it.
    arguments = {
        "schedule_id": schedule.pk,
        "collection_id": schedule.collection_id,
        "chores": schedule.chores,
    }
    schedule.job = enqueue(KIND, schedule.name, arguments)
    schedule.save(update_fields=["job"])
    return True


def run_tasks(
    lease: Lease, schedule_id: int, collection_id: int | None, chores: dict[str, dict[str, object]]
) -> None:
    """Do each in turn. One that meets a problem lets the rest go on, and the run then fails."""
    job = lease.job
    if not Schedule.objects.filter(pk=schedule_id, job=job).exists():
        raise JobFailed(gettext_noop("the schedule was deleted, or has run again since"))
    if unknown := chores.keys() - REGISTRY.tasks.keys():
        raise JobFailed(
            Message("this version of dedupsite has no chore called {name}", name=repr(min(unknown)))
        )
    for name, task in REGISTRY.ranked().items():
        if name in chores and name not in job.position.get("done", []):
            job.position.setdefault("chore", {})
            said = task.run(lease, collection_id, **chores[name])
            lines = [[as_stored(result.message), result.problem] for result in said]
            with lease.step():
                done = [*job.position.get("done", []), name]
                job.position = {"done": done, "said": [*job.position.get("said", []), *lines]}
                job.done, job.total = len(done), len(chores)
    if problems := [line.message for line in results_of(job) if line.problem]:
        raise JobFailed(Message("not all went well: {causes}", causes=problems[:_SHOWN_PROBLEMS]))


def results_of(job: Job) -> list[Result]:
    return [
        Result(from_stored(message), problem) for message, problem in job.position.get("said", [])
    ]


def successes_of(job: Job) -> list[str]:
    """The problems are in the job's own message."""
    return [result.message for result in results_of(job) if not result.problem]
