"""Records, which are the truth. They do not depend on the rules, and are never rewritten."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.db.fields import loose_key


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
        permissions = [("forget_record", "Can forget record")]


class Rejection(models.Model):
    """Why the record at this place is unusable, in English; pages translate it."""

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    reason = models.CharField(max_length=255)

    class Meta:
        default_permissions = ()


class RecordDetail(models.Model):
    """What the record at this place holds besides its URL. A bare URL has no row."""

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    method = models.CharField(max_length=32)
    content_type = models.CharField(max_length=255, blank=True)
    body = models.BinaryField()
    # JSON as text, because MySQL's JSON type would put the columns in another order.
    columns = models.TextField()

    class Meta:
        default_permissions = ()


class Forgotten(models.Model):
    """The record at this place matches nothing, and keeps the verdict that it had.

    `first_place` is that of the record which it repeated, or its own if it was new.
    """

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    first_place = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["collection", "first_place", "place"], name="forgotten_by_first")
        ]
