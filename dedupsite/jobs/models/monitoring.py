"""Signs of life. They are in the database so that they can be read while Redis is down."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    CELERY = "celery", _("Celery worker")
    RQ = "rq", _("RQ worker")
    BEAT = "beat", _("Celery beat")
    RUNNER = "runner", _("Built-in runner")


class Heartbeat(models.Model):
    name = models.CharField(max_length=191, primary_key=True)  # Role, machine and process id.
    role = models.CharField(max_length=10, choices=Role)
    seen_at = models.DateTimeField()
    stopped = models.BooleanField(default=False)  # It said goodbye.

    class Meta:
        default_permissions = ()

    @property
    def process(self) -> str:
        return self.name.partition(" ")[2]


class Sample(models.Model):
    second = models.BigIntegerField(primary_key=True)  # Since 1970, rounded down to its interval.
    waiting = models.IntegerField()
    records = models.BigIntegerField()  # In all, so that a difference gives a rate.

    class Meta:
        default_permissions = ()
