"""The large tables from which clusters are worked out."""

from django.db import models

from dedupsite.db.fields import DigestField, Internal, loose_key


class Member(Internal):
    """The record at this place is in this group, which is a kind and an address, with these names.

    Rows say nothing of clusters, so none is rewritten when a name set moves to another.
    """

    pk = models.CompositePrimaryKey("clustering", "group_key", "names_key", "place")
    clustering = loose_key("Clustering")
    group_key = DigestField()
    names_key = models.BigIntegerField()
    place = models.BigIntegerField()
    weight = models.IntegerField()  # As good as random, so that a sum tells sets of URLs apart.
    names = models.TextField()


class DirtyGroup(Internal):
    """This group's clusters are out of date."""

    pk = models.CompositePrimaryKey("clustering", "group_key")
    clustering = loose_key("Clustering")
    group_key = DigestField()


class Revisit(Internal):
    """The next run must look at this place again: it was decided, or `moved` in or out."""

    pk = models.CompositePrimaryKey("collection", "place", "moved")
    collection = loose_key("catalog.Collection")
    place = models.BigIntegerField()
    moved = models.BooleanField()


class OpenPart(Internal):
    """This URL's template holds a value that is data if its context comes to have over `most`.

    The group and the name set are those of the member's row, which must then move.
    """

    pk = models.CompositePrimaryKey("clustering", "place", "context", "value_key")
    clustering = loose_key("Clustering")
    place = models.BigIntegerField()
    context = DigestField()
    value_key = models.BigIntegerField()
    most = models.IntegerField()
    group_key = DigestField()
    names_key = models.BigIntegerField()

    class Meta(Internal.Meta):
        indexes = [
            models.Index(
                fields=["clustering", "context", "value_key", "most", "place"],
                name="openpart_by_context",
            )
        ]


class Crowded(Internal):
    """This context has so many values that they are data, such as slugs."""

    pk = models.CompositePrimaryKey("clustering", "context")
    clustering = loose_key("Clustering")
    context = DigestField()
