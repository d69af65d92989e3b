"""What changed from one upload to another. It can be worked out again."""

from django.db import models
from django.urls import reverse

from dedupsite.catalog.models.uploads import Upload
from dedupsite.jobs.models import Job


class Comparison(models.Model):
    old = models.ForeignKey(Upload, models.CASCADE, related_name="+")
    new = models.ForeignKey(Upload, models.CASCADE, related_name="comparisons")
    state = models.CharField(max_length=100)  # Of the uploads and rules, when asked for.
    counts = models.JSONField(null=True)  # By change. Set only once its lists are whole.
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()

    def get_absolute_url(self) -> str:
        return reverse("admin:catalog_upload_comparison", args=[self.new_id, self.pk])


class ChangeList(models.Model):
    """Some consecutive URLs of one change. `last` is the rank of the last among those, from 1."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="lists", db_index=False)
    change = models.CharField(max_length=10)
    last = models.BigIntegerField()
    lines = models.BinaryField()  # Those of `compare --diff`, as UTF-8 in zlib.

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["comparison", "change", "last"], name="changes_by_rank")]
