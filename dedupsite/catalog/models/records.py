"""Records, which are the truth. They do not depend on the rules, and are never rewritten."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.fields import loose_key


class Record(models.Model):
    """One line, row or entry as it was written. `place` is its rank in the collection's order."""

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    upload = loose_key("Upload")
    line = models.BigIntegerField()
    text = models.TextField(blank=True)

    class Meta:
        verbose_name = _("record")
        verbose_name_plural = _("records")
        default_permissions = ("view",)


class Rejection(models.Model):
    """Why the record at this place is unusable, in English; pages translate it."""

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    reason = models.CharField(max_length=255)

    class Meta:
        default_permissions = ()
