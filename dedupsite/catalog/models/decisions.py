"""What decisions did to records, and what is off the clean list for that or by the evidence."""

from django.db import models

from dedupsite.catalog.models.derived import InKeyspace
from dedupsite.db.fields import DigestField, Internal, loose_key

NO_STAND_IN = 0
BY_ANALYSIS = 0  # In place of a decision's id.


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
    reason = models.CharField(max_length=100, default="")  # A trap's kind, or OVERRULES.

    class Meta(Internal.Meta):
        indexes = [
            models.Index(fields=["collection", "decision", "place"], name="pair_by_decision"),
            models.Index(fields=["collection", "stand_in"], name="pair_by_stand_in"),
        ]


class SavedPair(Internal):
    """A pair whose records were erased to be read again. It waits for their new places."""

    pk = models.CompositePrimaryKey("keyspace", "place", "decision", "stand_in")
    keyspace = loose_key("Keyspace")
    place = models.BigIntegerField()
    decision = models.BigIntegerField()
    stand_in = models.BigIntegerField()
    kept = models.BooleanField()
    reason = models.CharField(max_length=100, default="")
    # The fingerprint of each record's URL, and the digest of any text.
    url = DigestField()
    text = DigestField(null=True)
    stand_in_url = DigestField(null=True)
    stand_in_text = DigestField(null=True)


class _Drop(InKeyspace):
    """What the pairs and the verdicts work out to in this keyspace.

    Following `stand_in` from row to row always ends at a place that is kept, or at NO_STAND_IN.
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
