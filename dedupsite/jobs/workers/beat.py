"""Celery beat's scheduler."""

import logging
from functools import cached_property
from typing import Any

from celery.beat import Scheduler
from django.conf import settings
from django.db import Error, connection

from dedupsite.jobs.models import Role
from dedupsite.jobs.monitoring.heartbeats import Pulse
from dedupsite.jobs.waking import sweep
from dedupsite.jobs.workers import clock

logger = logging.getLogger(__name__)


class SweepingScheduler(Scheduler):
    """Works in beat's own process: as a task, the sweep would wait behind the jobs it rescues."""

    @cached_property
    def pulse(self) -> Pulse:
        return Pulse(Role.BEAT)

    def close(self) -> None:
        self.pulse.stop()
        super().close()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        self.pulse.beat()
        clock.tick()
        try:
            sweep()
        except Error as error:
            logger.warning("The sweep cannot reach the database: %s", error)
            connection.close()
        return min(clock.TICK_SECONDS, settings.LEASE_SECONDS / 2)
