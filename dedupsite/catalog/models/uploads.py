"""An upload: one file added to a collection, or one day's URLs from the API."""

import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models.collections import Collection
from dedupsite.db.fields import DigestField, Internal, loose_key
from dedupsite.jobs.models import STOPPED, Job, State
from filters.batches import batched
from filters.messages import from_stored, names_an_option

_SPANS_A_QUERY = 200


def stored_name(upload: "Upload", name: str) -> str:
    """The name that a file came with never reaches the file system."""
    return f"uploads/{secrets.token_hex(16)}"


class UploadQuerySet(models.QuerySet["Upload"]):
    def live(self) -> "UploadQuerySet":
        return self.filter(collection__name_digest__isnull=False)

    def jobs(self) -> models.QuerySet[Job]:
        """Their unfinished imports and removals, in the order in which they were accepted."""
        return Job.objects.unfinished().filter(pk__in=self.values("job")).order_by("pk")

    def partial(self) -> "UploadQuerySet":
        """Uploads that stopped midway, leaving URLs that later ones would call duplicates."""
        return self.filter(Q(job__state__in=STOPPED) | Q(job=None), finished_at=None).exclude(
            new=0, duplicate=0, rejected=0
        )


class Upload(models.Model):
    collection = models.ForeignKey(
        Collection, models.PROTECT, related_name="uploads", verbose_name=_("collection")
    )
    name = models.CharField(_("file"), max_length=255)
    file = models.FileField(upload_to=stored_name, blank=True)
    size = models.BigIntegerField(default=0)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(_("uploaded"), auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    # Set on a day's URLs from the API. They have no file and no import, and finish with each call.
    day = models.DateField(null=True)

    options = models.JSONField(default=dict)  # The fields of ReadOptions.
    reading = models.JSONField(default=dict)  # The fields of Reading, but for its sample.
    notes = models.JSONField(default=dict)
    # While this is set, `job` is taking the upload's records out again.
    withdrawing = models.BooleanField(default=False)
    # Its import did not store them, or stored their outlines in an older form.
    lacks_responses = models.BooleanField(default=False)

    # These commit with the rows that they count, so their sum is where an import goes on from.
    new = models.BigIntegerField(_("new"), default=0)
    duplicate = models.BigIntegerField(_("duplicate"), default=0)
    rejected = models.BigIntegerField(_("rejected"), default=0)
    forgotten = models.BigIntegerField(default=0)  # Of the new ones.
    documents = models.BigIntegerField(default=0)  # Records that have one, new or duplicate.

    objects = UploadQuerySet.as_manager()

    class Meta:
        verbose_name = _("upload")
        verbose_name_plural = _("uploads")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:catalog_upload_change", args=[self.pk])

    def narrowed(self, rows: models.QuerySet[Any]) -> list[models.QuerySet[Any]]:
        """Narrow rows that have a place to the upload's spans, as parts for `page_of`."""
        spans = self.spans.order_by("last_place").values_list("first_place", "last_place")
        return [
            rows.filter(Q(*(("place__range", span) for span in some), _connector=Q.OR))
            for some in batched(spans, _SPANS_A_QUERY)
        ]

    @property
    def base(self) -> str | None:
        base: str | None = self.options.get("base")
        return base

    @property
    def warnings(self) -> list[str]:
        return list(map(from_stored, self.reading.get("warnings", [])))

    @property
    def records(self) -> int:
        return self.new + self.duplicate + self.rejected

    @property
    def in_progress(self) -> bool:
        return self.job is not None and self.job.unfinished

    @property
    def misread(self) -> bool:
        """Say whether its import failed on the file's content, as a retry would."""
        failed = self.job is not None and self.job.state == State.FAILED
        return bool(failed and self.job and self.job.position.get("misread"))

    @property
    def has_question(self) -> bool:
        """Say whether its import only waits to be told how the file is to be read."""
        stopped = self.job if self.misread and not self.records else None
        return bool(stopped and names_an_option(stopped.message))

    @property
    def can_be_steered(self) -> bool:
        """Say whether there is a job to cancel or to retry. A withdrawal cannot be cancelled."""
        return self.job is not None and not (self.withdrawing and self.in_progress)

    @property
    def is_partial(self) -> bool:
        return not self.finished_at and not self.in_progress and self.records > 0

    @property
    def records_per_second(self) -> int | None:
        return round(self.records / self.job.seconds) if self.job and self.job.seconds else None


class Span(models.Model):
    """Consecutive places that one upload holds. Uploads that run together take turns.

    Spans find an upload's records, and so spare the large tables an index.
    """

    id = models.BigAutoField(primary_key=True)
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="spans", db_index=False)
    first_place = models.BigIntegerField()
    last_place = models.BigIntegerField()
    part = models.TextField(blank=True)  # The archive member or sheet, in a file with several.

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["upload", "last_place"], name="span_by_upload")]


class TakenFile(Internal):
    """A digest of an inbox file's path, with its content or its size and time of change.

    A file has one of each. The second spares reading it again. Both outlive the upload.
    A schedule also notes here the uploads whose changes it has exported, and a send to Kafka
    its URLs.
    """

    pk = models.CompositePrimaryKey("collection", "digest")
    collection = loose_key("Collection")
    digest = DigestField()
