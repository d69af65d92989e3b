"""What a clustering has worked out about texts, and about URLs that have nearly the same tokens.

Where `place` is a text's, it is the number that the catalog gave that text.
"""

from django.db import models

from dedupsite.db.fields import DigestField, Internal, loose_key


class _InClustering(Internal):
    pk = models.CompositePrimaryKey("clustering", "place")
    clustering = loose_key("review.Clustering")
    place = models.BigIntegerField()

    class Meta(Internal.Meta):
        abstract = True


class Boilerplate(Internal):
    pk = models.CompositePrimaryKey("clustering", "host_key")
    clustering = loose_key("Clustering")
    host_key = models.BigIntegerField()
    stage = models.IntegerField()  # How often the host's texts had doubled.
    shingles = models.BinaryField()  # Sorted, 8 bytes each, most significant first.


class Unmatched(_InClustering):
    """This text is still to be signed and matched, or must be so again."""


class Signature(_InClustering):
    """Of a text without its boilerplate. As a number, a SimHash would overflow its column."""

    simhash = models.BinaryField()
    bands = models.BinaryField()  # Empty if it has no word.


class _Near(_InClustering):
    """How near this is to its group's leader, which may be itself."""

    leader = models.BigIntegerField()
    similarity = models.FloatField()
    distance = models.IntegerField()

    class Meta(_InClustering.Meta):
        abstract = True


class TextMatch(_Near):
    missed = models.FloatField()  # For a leader, the best similarity that fell short, or 0.

    class Meta(_Near.Meta):
        indexes = [models.Index(fields=["clustering", "leader"], name="textmatch_by_leader")]


class UrlMatch(_Near):
    """Only URLs in a cluster have a row."""

    host_key = models.BigIntegerField()
    group_key = DigestField()

    class Meta(_Near.Meta):
        indexes = [models.Index(fields=["clustering", "host_key"], name="urlmatch_by_host")]


class PageMatch(_InClustering):
    """This URL is in the group of a page. Only a copy and its representative have a row."""

    page = models.BigIntegerField()  # The place of the representative.
