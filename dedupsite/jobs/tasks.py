"""The entry points of Celery and RQ workers. Their names are part of the queued messages."""

from typing import Any

from celery.signals import worker_ready, worker_shutdown

from dedupsite.celery import app
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.heartbeats import Pulse
from dedupsite.jobs.models import Role


@app.task(name="dedupsite.run_job")
def run_bulk_job(job_id: int) -> None:
    run_job(job_id)


def run_quick_job(job_id: int) -> None:
    run_job(job_id)


@worker_ready.connect
def start_heartbeat(**_: Any) -> None:
    pulse = Pulse(Role.CELERY)
    pulse.keep_beating()
    worker_shutdown.connect(lambda **_: pulse.stop(), weak=False)
