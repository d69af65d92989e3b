"""Runs one job. Celery, RQ, the built-in runner and the command line all come through here."""

import gc
import logging
import sys
from collections.abc import Callable
from contextlib import suppress

from django.db import Error, connection
from django.db.models import F
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from dedupsite.frontier import QueueError
from dedupsite.jobs.kinds import KINDS
from dedupsite.jobs.lease import Lease, LeaseLost
from dedupsite.jobs.models import Job, State, from_now
from dedupsite.jobs.queue_errors import explained
from dedupsite.jobs.waking import wake
from filters.messages import Message, about
from filters.temporary import TemporaryFolderError

logger = logging.getLogger(__name__)

MAX_STALLS = 5
_TURN_SECONDS = 1
_OBJECTS_A_COLLECTION = 100_000
_SWITCH_SECONDS = 0.0003


class JobFailed(Exception):
    """Trying again would not help. The message is shown to people."""


class Postponed(Exception):
    """It is not this job's turn. It waits, showing the message, and is tried again shortly."""


def wait_for(
    lease: Lease, other: Job, message: str = gettext_noop("Waiting for a job that it started.")
) -> None:
    """Return if the other job has ended. If not, free this worker, and start again when it has."""
    if Job.objects.filter(pk=other.pk).unfinished().exists():
        lease.update(after=other)
        raise Postponed(message)


def run_job(job_id: int, after_step: Callable[[Job], object] | None = None) -> bool:
    """Work on the job until it ends or is lost. Returns False if it could not be claimed."""
    lease = Lease.claim(job_id, after_step)
    if lease is None:
        return False
    try:
        _run(lease)
    except LeaseLost:
        pass
    except Postponed as reason:
        refund = {"attempts": F("attempts") - 1, "stalls": 0}
        _release(lease, held_until=from_now(_TURN_SECONDS), message=str(reason), **refund)
    except JobFailed as failure:
        _end(lease, State.FAILED, str(failure))
    except Exception as error:
        logger.exception("Job %s stopped on an error", job_id)
        _release_after_error(lease, _cause_of(error))
    except BaseException:
        # The process was told to stop. Handing the job back spares the wait for the lease.
        _release(lease, held_until=None, stalls=F("stalls") - 1)
        raise
    else:
        _end(lease, State.DONE, "")
    return True


def _run(lease: Lease) -> None:
    job = lease.job
    if job.stalls > MAX_STALLS:
        raise JobFailed(
            Message(
                "its worker died {limit} times in a row, perhaps for lack of memory",
                limit=MAX_STALLS,
            )
        )
    if job.kind not in KINDS:
        raise JobFailed(
            Message("this version of dedupsite has no job of the kind {kind}", kind=repr(job.kind))
        )
    # Jobs make millions of short-lived rows, which the default would scan far too often.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    # The thread that feeds the database must not wait the default 5 ms behind one that parses.
    sys.setswitchinterval(_SWITCH_SECONDS)
    with lease.kept_alive():
        KINDS[job.kind].run(lease, **job.arguments)


def _cause_of(error: Exception) -> str:
    if isinstance(error, TemporaryFolderError):
        return str(error)
    if isinstance(error, QueueError):
        return explained(error)
    if isinstance(error, OSError) and error.strerror:  # Its words alone can be translated.
        return about(error.filename or type(error).__name__, error.strerror)
    return f"{type(error).__name__}: {error}"


def _end(lease: Lease, state: State, message: str) -> None:
    if lease.update(state=state, message=message, token="", held_until=None, finished_at=Now()):
        wake(lease.job.followers.due())


def _release_after_error(lease: Lease, message: str) -> None:
    if lease.job.stalls < MAX_STALLS:
        _release(lease, held_until=from_now(2**lease.job.stalls / 2), message=message)
        return
    with suppress(Error):
        connection.close()
        _end(lease, State.FAILED, message)


def _release(lease: Lease, **fields: object) -> None:
    # If the database is out of reach, the lease runs out instead.
    with suppress(Error):
        connection.close()  # It may be the broken part.
        lease.update(state=State.WAITING, token="", **fields)
