"""Where each page of one upload has moved to in another, and what people decided of that."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models.uploads import Upload
from dedupsite.db.fields import DigestField, Internal, loose_key
from dedupsite.jobs.models import Job


class MigrationMap(Internal):
    """The row stays when the map is made again, and so do its corrections."""

    old = models.ForeignKey(Upload, models.CASCADE, related_name="+")
    new = models.ForeignKey(Upload, models.CASCADE, related_name="migration_maps")
    state = models.CharField(max_length=100)  # Of the uploads and rules that it was made from.
    format = models.PositiveSmallIntegerField(default=0)  # Of its pages and counts.
    counts = models.JSONField(null=True)  # With the corrections. Set only while it is whole.
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")

    class Meta(Internal.Meta):
        constraints = [models.UniqueConstraint(fields=["old", "new"], name="one_map_of_a_pair")]

    def get_absolute_url(self) -> str:
        return reverse("admin:catalog_upload_map", args=[self.new_id, self.pk])


class MappedPage(Internal):
    """An old page. `number` is its position in the crawl, and `rank` that in the site's lists."""

    class State(models.IntegerChoices):
        DOUBTFUL = 0, _("Doubtful")
        CONFIDENT = 1, _("Confident")
        CORRECTED = 2, _("Corrected")

    pk = models.CompositePrimaryKey("map", "number")
    map = loose_key("MigrationMap")
    number = models.BigIntegerField()
    rank = models.BigIntegerField()
    state = models.SmallIntegerField()
    url_key = DigestField()
    move = models.BinaryField()  # As matched, without any correction: JSON in zlib.

    class Meta(Internal.Meta):
        indexes = [
            models.Index(fields=["map", "state", "rank", "number"], name="mapped_by_rank"),
            models.Index(fields=["map", "url_key"], name="mapped_by_url"),
        ]


class MapTarget(Internal):
    """A URL of the new upload, and the page that it gives or redirects to, if there is one."""

    pk = models.CompositePrimaryKey("map", "url_key")
    map = loose_key("MigrationMap")
    url_key = DigestField()
    page = models.TextField()
    redirects = models.BooleanField()


class MapCorrection(Internal):
    """A person's target for an old page. It is held by URL, so it is true under any rules."""

    map = models.ForeignKey(MigrationMap, models.CASCADE, "corrections", db_index=False)
    url = models.TextField()
    to = models.TextField()  # Empty for no redirect.
    # That of its page in the present map. Null if the page or the target is not there any more.
    number = models.BigIntegerField(null=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    class Meta(Internal.Meta):
        indexes = [models.Index(fields=["map", "number"], name="correction_by_page")]
