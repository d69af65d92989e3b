"""Deleting in steps: the records of old jobs, and an owner's rows of a large table."""

from django.db.models import ManyToOneRel, Model, Q

from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import STOPPED, Job, Schedule, from_now

_JOBS_A_STEP = 500
_ROWS_A_STEP = 10_000


def prune_jobs(lease: Lease, days: int) -> int:
    """Return how many went. A schedule's last run stays, as does what a page can still resume."""
    old = Job.objects.filter(finished_at__lt=from_now(-days * 86400), parent=None)
    for relation in Job._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and (model := relation.related_model) is not Job:
            name = relation.field.name
            referred = Q(pk__in=model._base_manager.exclude(**{name: None}).values(name))  # type: ignore[union-attr]
            old = old.exclude(referred if model is Schedule else referred & Q(state__in=STOPPED))
    deleted = 0
    while some := list(old.values_list("pk", flat=True)[:_JOBS_A_STEP]):
        with lease.step():
            old.filter(pk__in=some).delete()
        deleted += len(some)
    return deleted


def empty(lease: Lease, model: type[Model], owner: int) -> None:
    """Delete the owner's rows of a large table, in steps."""
    deleted = _ROWS_A_STEP
    while deleted == _ROWS_A_STEP:
        with lease.step() as job:
            deleted = bulk.delete_some(model, owner, _ROWS_A_STEP)
            job.done += deleted
