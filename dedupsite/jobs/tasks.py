"""The entry points of Celery and RQ workers. Their names are part of the queued messages."""

from dedupsite.celery import app
from dedupsite.jobs.execution import run_job


@app.task(name="dedupsite.run_job")
def run_bulk_job(job_id: int) -> None:
    run_job(job_id)


def run_quick_job(job_id: int) -> None:
    run_job(job_id)
