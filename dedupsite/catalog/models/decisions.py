"""What decisions did to records. The review app decides; these rows outlive its clusters."""

from django.db import models

from dedupsite.catalog.models.derived import InKeyspace
from dedupsite.db.fields import Internal, loose_key

NO_STAND_IN = 0


class Pair(Internal):
    """A decision dropped the record at this place in favour of `stand_in`, or kept it beside that.

    Pairs are about records, so they are the truth under any rules. An excluded record has
    NO_STAND_IN.
    """

    pk = models.CompositePrimaryKey("collection", "place", "decision", "stand_in")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    decision = models.BigIntegerField()
    stand_in = models.BigIntegerField()
    kept = models.BooleanField()
    reason = models.CharField(max_length=100, default="")  # The evidence, if it took advice.

    class Meta(Internal.Meta):
        indexes = [
            models.Index(fields=["collection", "decision", "place"], name="pair_by_decision"),
            models.Index(fields=["collection", "stand_in"], name="pair_by_stand_in"),
        ]


class _Drop(InKeyspace):
    """What the pairs work out to in this keyspace.

    Following `stand_in` from row to row always ends at a place that is kept, unless this one is
    excluded.
    """

    stand_in = models.BigIntegerField()
    decision = models.BigIntegerField()

    class Meta(InKeyspace.Meta):
        abstract = True
        indexes = [models.Index(fields=["keyspace", "stand_in"], name="%(class)s_by_stand_in")]


class Dropped(_Drop):
    """The URL at this place is out of the clean list."""


class DroppedDocument(_Drop):
    """The document at this place is not among the kept ones."""
