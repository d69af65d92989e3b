"""Wakes workers through Redis. A message holds only a job's id, and may be lost or repeated."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from dedupsite.jobs.kinds import is_quick
from dedupsite.jobs.models import Job, from_now

if TYPE_CHECKING:
    from redis import Redis

logger = logging.getLogger(__name__)

REDIS_DOWN = gettext_noop("Redis cannot be reached. This is saved, and runs when Redis is back.")
# A job behind a queue that never empties is woken again after this many leases, just in case.
_PATIENCE = 20
BULK_TASK, _QUICK_TASK = "dedupsite.run_job", "dedupsite.jobs.tasks.run_quick_job"
_PRIORITY_STEPS = ("", "\x06\x163", "\x06\x166", "\x06\x169")


class Depths(NamedTuple):
    """How many messages wait in each queue."""

    celery: int
    rq: int


def queue_depths() -> Depths | None:
    """Returns None if Redis cannot be reached."""
    from redis import RedisError

    try:
        with connect() as redis:
            return _depths(redis)
    except RedisError:
        return None


def wake(jobs: Iterable[Job]) -> None:
    """Publish the jobs. If Redis is down, note that on them and leave them to the sweep."""
    if settings.REDIS_URL and (jobs := list(jobs)):
        _publish(jobs, only_if_lost=False)


def sweep() -> None:
    """Wake the jobs whose lease ran out, that were never published, or whose message was lost."""
    due = Job.objects.due().order_by("pk")
    wake(
        due.filter(Q(woken_at=None) | Q(woken_at__lt=from_now(-settings.LEASE_SECONDS * _PATIENCE)))
    )
    if unclaimed := list(due.filter(woken_at__lt=from_now(-settings.LEASE_SECONDS))):
        _publish(unclaimed, only_if_lost=True)


def _publish(jobs: list[Job], only_if_lost: bool) -> None:
    # Imported here because the embedded mode needs none of it, and starts faster without.
    from kombu.exceptions import OperationalError
    from redis import RedisError

    try:
        # Celery takes many seconds to give up on a Redis that is down, so ask it directly first.
        with connect() as redis:
            depths = _depths(redis)
            for job in jobs:
                if not (only_if_lost and (depths.rq if is_quick(job.kind) else depths.celery)):
                    _send(job, redis)
    except (RedisError, OperationalError) as error:
        unsent = Job.objects.filter(pk__in=[job.pk for job in jobs]).unheld()
        if unsent.exclude(message=REDIS_DOWN).update(message=REDIS_DOWN, woken_at=None):
            logger.warning("Jobs are waiting for Redis: %s", error)


def connect() -> "Redis":
    from redis import Redis

    return Redis.from_url(
        settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2, retry=None
    )


def _depths(redis: "Redis") -> Depths:
    # Celery keeps a list for each step of priority.
    lists = [settings.CELERY_TASK_DEFAULT_QUEUE + step for step in _PRIORITY_STEPS]
    with redis.pipeline(transaction=False) as pipeline:
        for name in (*lists, "rq:queue:dedupsite"):
            pipeline.llen(name)
        *celery, rq = pipeline.execute()
    return Depths(sum(celery), rq)


def _send(job: Job, redis: "Redis") -> None:
    import django_rq

    from dedupsite.celery import app

    # Marked first, so that the worker's claim, which clears the mark, always comes later.
    row = Job.objects.filter(pk=job.pk)
    row.update(woken_at=Now())
    row.filter(message=REDIS_DOWN).update(message="")
    if is_quick(job.kind) or job.may_pass():  # Then it goes to both, and the first claims it.
        queue = django_rq.get_queue("dedupsite", connection=redis, commit_mode="auto")
        queue.enqueue(_QUICK_TASK, job.pk, job_timeout=-1, result_ttl=0, failure_ttl=86400)
    if not is_quick(job.kind):
        # A pooled connection would stay on a Redis that a failover has made read-only.
        with app.connection_for_write() as broker:
            app.send_task(BULK_TASK, (job.pk,), retry=False, ignore_result=True, connection=broker)
