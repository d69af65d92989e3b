"""A schedule: tasks to do for a collection at the times of a cron expression."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.jobs.models.jobs import Job


class Schedule(models.Model):
    name = models.CharField(_("name"), max_length=100)
    cron = models.CharField(_("cron expression"), max_length=200)
    time_zone = models.CharField(_("time zone"), max_length=64)
    enabled = models.BooleanField(_("enabled"), default=True)
    # No foreign key, because collections belong to an app above this one.
    collection_id = models.IntegerField(_("collection"), null=True, blank=True)
    chores = models.JSONField(default=dict)  # The options of each task, by its name.

    next_run_at = models.DateTimeField(null=True, editable=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")

    class Meta:
        verbose_name = _("schedule")
        verbose_name_plural = _("schedules")

    def __str__(self) -> str:
        return self.name
