"""Celery beat's scheduler."""

import logging
from typing import Any

from celery.beat import Scheduler
from django.conf import settings
from django.db import Error, connection

from dedupsite.jobs.waking import sweep

logger = logging.getLogger(__name__)


class SweepingScheduler(Scheduler):
    """Sweeps in beat's own process: as a task, the sweep would wait behind the jobs it rescues."""

    def tick(self, *args: Any, **kwargs: Any) -> float:
        try:
            sweep()
        except Error as error:
            logger.warning("The sweep cannot reach the database: %s", error)
            connection.close()
        return min(2.0, settings.LEASE_SECONDS / 2)
