"""What beat, or the built-in runner in its place, does every few seconds."""

import logging

from django.db import Error, connection

from dedupsite.jobs.monitoring.history import take_sample
from dedupsite.jobs.schedules.runs import start_due_runs

logger = logging.getLogger(__name__)

TICK_SECONDS = 2


def tick() -> None:
    """It never raises: without its clock, a site does nothing by itself."""
    for work in (start_due_runs, take_sample):
        try:
            work()
        except Error as error:
            logger.warning("The clock cannot reach the database: %s", error)
            connection.close()
        except Exception:
            logger.exception("The clock stumbled")
            connection.close()
