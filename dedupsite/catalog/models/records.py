"""Records, which are the truth. They do not depend on the rules, and are never rewritten."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.db.fields import Internal, loose_key


class AtPlace(Internal):
    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("catalog.Collection")
    place = models.BigIntegerField()

    class Meta(Internal.Meta):
        abstract = True


class Record(AtPlace):
    """One line, row or entry as it was written. `place` is its rank in the collection's order."""

    upload = loose_key("Upload")
    line = models.BigIntegerField()
    text = models.TextField(blank=True)

    class Meta(AtPlace.Meta):
        verbose_name = _("record")
        verbose_name_plural = _("records")
        default_permissions = ("view",)
        permissions = [("forget_record", "Can forget record")]


class Rejection(AtPlace):
    """Why the record at this place is unusable, in English; pages translate it."""

    reason = models.CharField(max_length=255)


class RecordDetail(AtPlace):
    """What the record at this place holds besides its URL. A bare URL has no row."""

    method = models.CharField(max_length=32)
    content_type = models.CharField(max_length=255, blank=True)
    body = models.BinaryField()
    # JSON as text, because MySQL's JSON type would put the columns in another order.
    columns = models.TextField()


class Forgotten(AtPlace):
    """The record at this place matches nothing, and keeps the outcome that it had.

    `first_place` is that of the record which it repeated, or its own if it was new.
    """

    first_place = models.BigIntegerField()

    class Meta(AtPlace.Meta):
        indexes = [
            models.Index(fields=["collection", "first_place", "place"], name="forgotten_by_first")
        ]


class Response(AtPlace):
    """What a crawl saw for the record at this place. A bare URL has no row."""

    facts = models.TextField()  # JSON: those fields of `filters.responses.Response` that are set.
    outline = models.BinaryField()  # UTF-8 in zlib.
    version = models.SmallIntegerField()  # That of the outline.
