"""Runs a job in the foreground."""

import signal
import time

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.terminal import progress_bar, say
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job, State
from dedupsite.jobs.runner import POLL_SECONDS, run_all


def follow(job: Job, unit: str = " records") -> Job:
    """Run the job, or wait for the worker that took it, and return it when it has ended.

    Ctrl-C and SIGTERM cancel it, if its kind allows.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    said = ""
    try:
        with progress_bar(job.subject, unit) as advance:
            while job.unfinished:
                ran = run_job(job.pk, lambda running: advance(running.done, running.total))
                job.refresh_from_db()
                if job.unfinished and job.message not in ("", said):
                    say(said := job.message)
                if not ran:
                    # The job may be waiting for one that has no worker.
                    run_all("change rules")
                    if job.after and job.after.kind == job.kind == "cluster":
                        run_job(job.after.pk)
                    time.sleep(POLL_SECONDS)
                    advance(job.done, job.total)
    except KeyboardInterrupt:
        # Left to run on, an import would mark URLs as seen that nobody was ever given.
        outcome = "was cancelled" if cancel(job) else "will be finished by the next worker"
        say(f"The job “{job}” {outcome}.")
        raise
    return job


def finish(job: Job) -> Job:
    """Follow the job, and fail the command unless it succeeds."""
    if follow(job).state != State.DONE:
        raise CommandFailed(f"{job}: {job.message or 'cancelled'}")
    return job
