"""The built-in runner, which finds its work in the database and needs no Redis."""

import logging
import threading
import time

from django.conf import settings
from django.db import Error, connection

from dedupsite.jobs.execution import run_job
from dedupsite.jobs.kinds import is_quick
from dedupsite.jobs.models import Job, Role
from dedupsite.jobs.monitoring.heartbeats import Pulse
from dedupsite.jobs.workers import clock

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.25


def work_forever() -> None:
    """Run quick jobs in a lane of their own, so that they never wait behind bulk work.

    Where there is no Redis, and so no beat, it also starts the schedules.
    """
    pulse = Pulse(Role.RUNNER)
    pulse.keep_beating(clock.TICK_SECONDS, also=None if settings.REDIS_URL else clock.tick)
    threading.Thread(target=_work_lane, args=(True,), daemon=True).start()
    try:
        _work_lane(False)
    finally:
        pulse.stop()


def work_until_idle() -> None:
    """Run jobs until none is unfinished, waiting out leases that other workers hold."""
    while Job.objects.unfinished().exists():
        if not (_run_next(quick=True) or _run_next(quick=False)):
            time.sleep(POLL_SECONDS)


def run_all(kind: str) -> None:
    """Run the due jobs of one kind, for a command that cannot count on there being a worker."""
    for pk in Job.objects.due().filter(kind=kind).order_by("pk").values_list("pk", flat=True):
        run_job(pk)


def _work_lane(quick: bool) -> None:
    while True:
        try:
            if not (_run_next(quick) or (quick and _run_short())):
                time.sleep(POLL_SECONDS)
        except Error as error:
            logger.warning("The runner cannot reach the database: %s", error)
            connection.close()
            time.sleep(5)


def _run_next(quick: bool) -> bool:
    due = Job.objects.due().order_by("pk").values_list("pk", "kind")
    return any(run_job(pk) for pk, kind in due if is_quick(kind) == quick)


def _run_short() -> bool:
    due = Job.objects.due().filter(parent=None).order_by("pk")
    return any(run_job(job.pk) for job in list(due) if job.may_pass())
