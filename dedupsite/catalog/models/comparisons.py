"""What changed from one upload to another. It can be worked out again."""

from django.db import models
from django.urls import reverse

from dedupsite.catalog.models.uploads import Upload
from dedupsite.jobs.models import Job


class Comparison(models.Model):
    old = models.ForeignKey(Upload, models.CASCADE, related_name="+")
    new = models.ForeignKey(Upload, models.CASCADE, related_name="comparisons")
    state = models.CharField(max_length=100)  # Of the uploads, the rules and the text to ignore.
    format = models.SmallIntegerField(default=1)  # The version of its stored form.
    counts = models.JSONField(null=True)  # Of URLs, by change. Set once its lists are whole.
    page_counts = models.JSONField(null=True)  # Null if it has no lists by page.
    site_changes = models.BigIntegerField(null=True)  # How many. Null in format 1.
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()

    def get_absolute_url(self) -> str:
        return reverse("admin:catalog_upload_comparison", args=[self.new_id, self.pk])


class ChangeList(models.Model):
    """Some consecutive lines of one change. `last` is the rank of the last among those, from 1."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="lists", db_index=False)
    by = models.CharField(max_length=4, default="url")  # As in `compare --by`.
    change = models.CharField(max_length=10)
    last = models.BigIntegerField()
    lines = models.BinaryField()  # Those of `compare --diff`, as UTF-8 in zlib.

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["comparison", "change", "last"], name="changes_by_rank")]
