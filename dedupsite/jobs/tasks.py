"""The entry points of Celery and RQ workers. Their names are part of the queued messages."""

from typing import Any

from celery.signals import worker_ready, worker_shutdown

from dedupsite.celery import app
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job, Role
from dedupsite.jobs.monitoring.heartbeats import Pulse
from dedupsite.jobs.waking import BULK_TASK


@app.task(name=BULK_TASK)
def run_bulk_job(job_id: int) -> None:
    _answer(job_id)


def run_quick_job(job_id: int) -> None:
    _answer(job_id)


def _answer(job_id: int) -> None:
    if not run_job(job_id):
        # The message came too early and is used up, so the sweep must not wait for it.
        Job.objects.filter(pk=job_id).update(woken_at=None)


@worker_ready.connect
def start_heartbeat(**_: Any) -> None:
    pulse = Pulse(Role.CELERY)
    pulse.keep_beating()
    worker_shutdown.connect(lambda **_: pulse.stop(), weak=False)
