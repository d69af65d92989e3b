"""The state of the queues and the workers, and what is wrong with it, in words."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db.models import Count, ExpressionWrapper, Q
from django.db.models.fields import BooleanField
from django.db.models.functions import Now
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from dedupsite.jobs.kinds import is_quick
from dedupsite.jobs.models import UNFINISHED, Heartbeat, Job, Role, Schedule, State, from_now
from dedupsite.jobs.monitoring.heartbeats import SILENCE
from dedupsite.jobs.monitoring.rows import Row, open_failures
from dedupsite.jobs.monitoring.servers import celery_connects, evicts, logs_statements
from dedupsite.jobs.waking import Depths, queue_depths
from dedupsite.language.wording import translate
from filters.urls.spelling import mask_credentials

_DAY = 24 * 3600
_GONE_SHOWN = 5
# A run may outlast its interval by a little. A schedule that is later than this is held up.
MAX_LATE_SECONDS = 600


@dataclass
class QueueStates:
    counts: dict[str, int]  # Of jobs by state. The parts of a shared job are left out.
    processes: list[Any]  # Heartbeats, each with `alive`.
    depths: Depths | None  # None without Redis, or while it is down.
    problems: list[str]
    failures: list[Row]


def queue_states() -> QueueStates:
    whole = Job.objects.filter(parent=None)
    counts = dict.fromkeys(State.values, 0) | dict(whole.values_list("state").annotate(Count("pk")))
    alive = ExpressionWrapper(Q(stopped=False, seen_at__gt=from_now(-SILENCE)), BooleanField())
    heard = list(Heartbeat.objects.annotate(alive=alive).order_by("-seen_at"))
    living = sorted((p for p in heard if p.alive), key=lambda process: process.name)
    gone = [process for process in heard if not process.alive][:_GONE_SHOWN]
    depths = queue_depths() if settings.REDIS_URL else None
    failures = open_failures()
    problems = _of_processes({process.role for process in living}) + _of_jobs(failures)
    problems += _of_delays()
    if settings.REDIS_URL and depths is None:
        problems.insert(0, _("Redis cannot be reached. Jobs are saved, and run when it is back."))
    elif settings.REDIS_URL:
        problems += _of_redis(settings.REDIS_URL)
    if logs_statements():
        problems.append(_("The database refuses writes until its binlog_format is ROW or MIXED."))
    return QueueStates(counts, living + gone, depths, problems, failures)


def _of_redis(url: str) -> list[str]:
    problems = []
    if not celery_connects(url):
        problems.append(_("Redis answers the site, but Celery cannot connect to it."))
    if evicts(url):
        problems.append(_("Redis drops keys when it is full. Set maxmemory-policy noeviction."))
    return problems


def _of_processes(roles: set[str]) -> list[str]:
    waiting = Counter[bool]()
    for kind, count in (
        Job.objects.due().filter(parent=None).values_list("kind").annotate(Count("pk"))
    ):
        waiting[is_quick(kind) and bool(settings.REDIS_URL)] += count
    problems = []
    if roles.isdisjoint([Role.RUNNER, Role.CELERY] if settings.REDIS_URL else [Role.RUNNER]):
        stuck = ngettext(
            "%d job is waiting and no worker is running.",
            "%d jobs are waiting and no worker is running.",
            waiting[False],
        )
        problems.append(stuck % waiting[False] if waiting[False] else _("No worker is running."))
    if settings.REDIS_URL and roles.isdisjoint([Role.RUNNER, Role.RQ]):
        stuck = ngettext(
            "%d export or preview is waiting and no RQ worker is running.",
            "%d exports or previews are waiting and no RQ worker is running.",
            waiting[True],
        )
        idle = _("No RQ worker is running, so large exports and previews would wait.")
        problems.append(stuck % waiting[True] if waiting[True] else idle)
    if settings.REDIS_URL and Role.BEAT not in roles:
        problems.append(
            _("Celery beat is not running, so no schedule starts and no lost job is picked up.")
        )
    return problems


def _of_delays() -> list[str]:
    unfinished = Job.objects.unfinished().filter(parent=None, position__has_key="obstacle")
    blocked = _("“%(job)s” is held up: %(cause)s.")
    problems = [
        blocked % {"job": mask_credentials(job.subject), "cause": translate(job.obstacle)}
        for job in unfinished.order_by("pk")
        if job.obstacle
    ]
    late = Schedule.objects.filter(
        enabled=True, next_run_at__lt=from_now(-MAX_LATE_SECONDS), job__state__in=UNFINISHED
    )
    overdue = _("The schedule “%s” is overdue, because its last run has not ended.")
    return problems + [overdue % schedule for schedule in late.order_by("name")]


def _of_jobs(failures: list[Row]) -> list[str]:
    problems = []
    if lost := Job.objects.filter(state=State.RUNNING, held_until__lt=Now(), parent=None).count():
        problems.append(
            ngettext(
                "%d job has lost its worker. Another will go on from its last step.",
                "%d jobs have lost their workers. Others will go on from their last steps.",
                lost,
            )
            % lost
        )
    recent = Job.objects.filter(
        pk__in=[row.job.pk for row in failures if not row.origin.has_question]
    )
    if failed := recent.filter(finished_at__gt=from_now(-_DAY)).count():
        problems.append(
            ngettext(
                "%d job has failed in the last 24 hours.",
                "%d jobs have failed in the last 24 hours.",
                failed,
            )
            % failed
        )
    return problems
