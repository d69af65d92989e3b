"""Makes schedules, and runs them to their end."""

from django.utils import timezone

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job, Schedule
from dedupsite.jobs.schedules.runs import results_of, run_now


def scheduled(chores, cron="0 3 * * *"):
    """It is due at once."""
    return Schedule.objects.create(
        name="nightly",
        cron=cron,
        time_zone="UTC",
        collection_id=get_or_create_collection("c").pk,
        chores=chores,
        next_run_at=timezone.now(),
    )


def work_without_pauses():
    while Job.objects.unfinished().update(held_until=None):
        for pk in Job.objects.due().order_by("pk").values_list("pk", flat=True):
            run_job(pk)


def ran(schedule):
    """Return the state of a new run, and what it said."""
    assert run_now(schedule.pk)
    work_without_pauses()
    job = Schedule.objects.get(pk=schedule.pk).job
    return job.state, *(result.message for result in results_of(job))
