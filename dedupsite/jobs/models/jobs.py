"""The job row, which is the truth about a piece of background work."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from dedupsite.db.fields import MessageField
from dedupsite.jobs.kinds import KINDS, is_cancellable, is_quick
from dedupsite.language.wording import translate
from filters.messages import as_stored, from_stored
from filters.urls.spelling import mask_credentials


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    RUNNING = "running", _("Running")
    DONE = "done", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


UNFINISHED = (State.WAITING, State.RUNNING)
STOPPED = (State.FAILED, State.CANCELLED)


def from_now(seconds: float) -> models.Expression:
    """A time by the database's clock, the only one that workers on several machines share."""
    return models.ExpressionWrapper(Now() + timedelta(seconds=seconds), models.DateTimeField())


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> "JobQuerySet":
        return self.filter(state__in=UNFINISHED)

    def unheld(self) -> "JobQuerySet":
        """Unfinished jobs with no lease in force and no pause left to sit out."""
        return self.unfinished().filter(Q(held_until=None) | Q(held_until__lte=Now()))

    def due(self) -> "JobQuerySet":
        """The jobs that a worker may claim now."""
        return self.unheld().exclude(after__state__in=UNFINISHED)


class Job(models.Model):
    id = models.BigAutoField(primary_key=True)
    kind = models.CharField(_("kind"), max_length=40)
    subject = models.CharField(_("subject"), max_length=255)
    arguments = models.JSONField(default=dict)
    after = models.ForeignKey("self", models.SET_NULL, null=True, related_name="followers")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="parts")
    state = models.CharField(
        _("state"), max_length=10, choices=State, default=State.WAITING, db_index=True
    )
    message = MessageField(_("message"), blank=True)
    dismissed = models.BooleanField(default=False, db_default=False)  # Its failure is no alarm.

    position = models.JSONField(default=dict)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    seconds = models.FloatField(_("seconds of work"), default=0)

    token = models.CharField(max_length=32, blank=True)
    # The end of the lease while running, or of the pause before another try while waiting.
    held_until = models.DateTimeField(null=True)
    woken_at = models.DateTimeField(null=True)
    attempts = models.IntegerField(_("attempts"), default=0)
    # Attempts since the last committed step. A job that keeps advancing is never given up.
    stalls = models.IntegerField(default=0)

    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        default_permissions = ("view", "change")
        permissions = [("manage_rq", "Can use RQ's own pages")]

    def __str__(self) -> str:
        return f"{translate(self.kind)}: {mask_credentials(self.subject)}"

    @property
    def unfinished(self) -> bool:
        return self.state in UNFINISHED

    @property
    def stopped(self) -> bool:
        return self.state in STOPPED

    @property
    def is_cancellable(self) -> bool:
        return is_cancellable(self.kind)

    @property
    def can_be_cancelled(self) -> bool:
        return self.unfinished and self.is_cancellable

    @property
    def waits_for(self) -> "Job | None":
        """The job that must end first, or else the oldest that has a worker of its sort."""
        if self.state != State.WAITING:
            return None
        if self.after and self.after.unfinished:
            return self.after
        running = Job.objects.filter(state=State.RUNNING, parent=None).order_by("pk")
        return next((job for job in running if is_quick(job.kind) == is_quick(self.kind)), None)

    @property
    def results(self) -> list[str]:
        return KINDS[self.kind].results(self) if self.kind in KINDS else []

    @property
    def obstacle(self) -> str:
        """What holds it up from outside the site, so that waiting alone may never end it."""
        return str(from_stored(self.position.get("obstacle", "")))

    @obstacle.setter
    def obstacle(self, message: str) -> None:
        """It is saved with the next step."""
        self.position["obstacle"] = as_stored(message)

    def may_pass(self) -> bool:
        """Say whether it is short, and would wait for bulk work: a quick worker may take it."""
        if not (self.kind in KINDS and KINDS[self.kind].is_short(self)):
            return False
        running = Job.objects.filter(state=State.RUNNING).values_list("kind", flat=True)
        return not all(map(is_quick, running.exclude(pk=self.pk)))

    @property
    def percent(self) -> int:
        if self.state == State.DONE:
            return 100
        return min(99, 100 * self.done // self.total) if self.total else 0

    @property
    def unit(self) -> str:
        return KINDS[self.kind].unit if self.kind in KINDS else ""

    @property
    def per_second(self) -> int:
        return round(self.done / self.seconds) if self.seconds else 0

    @property
    def seconds_left(self) -> float | None:
        if self.state != State.RUNNING or not 0 < self.done <= self.total:
            return None
        return self.seconds * (self.total - self.done) / self.done
