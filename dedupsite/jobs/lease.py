"""A worker's hold on a job, and the fenced steps in which it works."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F

from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.models import Job, State, from_now

logger = logging.getLogger(__name__)

# SQLite has no queue of writers: without a gap between steps, a sign-in would never get its turn.
_SQLITE_GAP = 0.15
_REPORT_SECONDS = 0.5


class LeaseLost(Exception):
    """The job was cancelled or went to another worker. The step in hand is rolled back."""


class Lease:
    def __init__(self, job: Job, after_step: Callable[[Job], object] | None) -> None:
        self.job = job
        self._after_step = after_step
        self._last_step = self._last_report = self._counted_until = time.monotonic()

    @classmethod
    def claim(
        cls, job_id: int, after_step: Callable[[Job], object] | None = None
    ) -> "Lease | None":
        """Take the job if it is due. Of workers that try together, one succeeds."""
        token = secrets.token_hex(16)
        this = Job.objects.filter(pk=job_id)
        # due() joins, which MySQL would turn into a read and then an unconditional write.
        if this.due().exists():
            this.unheld().update(
                state=State.RUNNING,
                token=token,
                held_until=from_now(settings.LEASE_SECONDS),
                woken_at=None,
                attempts=F("attempts") + 1,
                stalls=F("stalls") + 1,
            )
        job = this.filter(token=token).first()
        return cls(job, after_step) if job else None

    def update(self, **fields: Any) -> bool:
        """Change the job's row if the lease is still this worker's, and say whether it was."""
        held = Job.objects.filter(pk=self.job.pk, token=self.job.token, state=State.RUNNING)
        return bool(held.update(**fields))

    def report(self, done: int, total: int) -> None:
        """Show the progress of work that has no steps. Raises LeaseLost, as a step does."""
        self.job.done, self.job.total = done, total
        if time.monotonic() - self._last_report < _REPORT_SECONDS:
            return
        self._last_report = time.monotonic()
        self._count_seconds()
        if not self.update(done=done, total=total, seconds=self.job.seconds):
            raise LeaseLost
        if self._after_step:
            self._after_step(self.job)

    def _count_seconds(self) -> None:
        now = time.monotonic()
        self.job.seconds += now - self._counted_until
        self._counted_until = now

    @contextmanager
    def step(self, advances: bool = True) -> Iterator[Job]:
        """One short transaction, committed only while the lease is this worker's.

        What the block sets as the job's `position`, `done` and `total` commits with its rows.
        A step that every attempt repeats does not advance, so it cannot keep a dying job alive.
        """
        job, started = self.job, time.monotonic()
        with short_transaction():
            yield job
            self._count_seconds()
            self._last_step = time.monotonic()
            # Fencing last keeps the job's row unlocked for the step, so it can be cancelled.
            if not self.update(
                position=job.position,
                done=job.done,
                total=job.total,
                seconds=job.seconds,
                stalls=0 if advances else job.stalls,
                message="",
                held_until=from_now(settings.LEASE_SECONDS),
            ):
                raise LeaseLost
        if advances:
            job.stalls = 0
        if self._after_step:
            self._after_step(job)
        if connection.vendor == "sqlite":
            time.sleep((time.monotonic() - started) * _SQLITE_GAP)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew the lease from a thread, for the stretches in which no step commits."""
        over = threading.Event()
        thread = threading.Thread(target=self._renew_until, args=(over,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _renew_until(self, over: threading.Event) -> None:
        interval = settings.LEASE_SECONDS / 4
        while not over.wait(interval):
            if time.monotonic() - self._last_step < interval:
                continue
            try:
                self.update(held_until=from_now(settings.LEASE_SECONDS))
            except Error as error:
                logger.warning("Could not renew the lease of job %s: %s", self.job.pk, error)
            finally:
                connection.close()
