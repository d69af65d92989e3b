"""What decisions did to records. The review app decides; these rows outlive its clusters."""

from django.db import models

from dedupsite.db.fields import loose_key


class Pair(models.Model):
    """A decision dropped the record at this place in favour of `stand_in`, or kept it beside that.

    Pairs are about records, so they are the truth under any rules.
    """

    pk = models.CompositePrimaryKey("collection", "place", "decision", "stand_in")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    decision = models.BigIntegerField()
    stand_in = models.BigIntegerField()
    kept = models.BooleanField()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["collection", "decision", "place"], name="pair_by_decision"),
            models.Index(fields=["collection", "stand_in"], name="pair_by_stand_in"),
        ]


class _Drop(models.Model):
    """What the pairs work out to in this keyspace.

    Following `stand_in` from row to row always ends at a place that is kept.
    """

    pk = models.CompositePrimaryKey("keyspace", "place")
    keyspace = loose_key("catalog.Keyspace")
    place = models.BigIntegerField()
    stand_in = models.BigIntegerField()
    decision = models.BigIntegerField()

    class Meta:
        abstract = True
        default_permissions = ()
        indexes = [models.Index(fields=["keyspace", "stand_in"], name="%(class)s_by_stand_in")]


class Dropped(_Drop):
    """The URL at this place is out of the clean list."""


class DroppedDocument(_Drop):
    """The document at this place is not among the kept ones."""
