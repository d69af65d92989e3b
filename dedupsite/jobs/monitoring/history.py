"""Samples of the queue's depth and of the throughput, and the last hour of them as a chart."""

import time
from contextlib import suppress
from typing import NamedTuple

from django.db import IntegrityError, transaction

from dedupsite.jobs.models import Job, Sample, State
from dedupsite.jobs.schedules.registry import REGISTRY

INTERVAL = 30
_SPAN = 3600


class Series(NamedTuple):
    """A value for each interval, the oldest first. None is for one in which no clock ran."""

    values: list[int | None]

    @property
    def peak(self) -> int:
        return max(value or 0 for value in self.values)


def take_sample() -> None:
    second = _this_interval()
    if Sample.objects.filter(pk=second).exists():
        return
    waiting, records = Job.objects.filter(state=State.WAITING).count(), REGISTRY.records()
    with suppress(IntegrityError), transaction.atomic():  # Another clock was quicker.
        Sample.objects.create(second=second, waiting=waiting, records=records)
        Sample.objects.filter(second__lt=second - 2 * _SPAN).delete()


def last_hour() -> tuple[Series, Series]:
    """Return the waiting jobs, and the records stored in a second."""
    now = _this_interval()
    samples = {sample.second: sample for sample in Sample.objects.filter(second__gte=now - _SPAN)}
    depths: list[int | None] = []
    rates: list[int | None] = []
    for second in range(now - _SPAN + INTERVAL, now + 1, INTERVAL):
        this, before = samples.get(second), samples.get(second - INTERVAL)
        depths.append(this.waiting if this else None)
        # The total falls when an upload is removed.
        rates.append(
            -(min(0, before.records - this.records) // INTERVAL) if this and before else None
        )
    return Series(depths), Series(rates)


def _this_interval() -> int:
    return int(time.time()) // INTERVAL * INTERVAL
