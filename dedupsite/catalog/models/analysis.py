"""What the analysis of each site found in a keyspace. All of it can be worked out again."""

from django.db import models

from dedupsite.catalog.models.derived import InKeyspace
from dedupsite.db.fields import Internal, loose_key
from filters.traps import Trap


class ChangedHost(Internal):
    """This host's site must be analysed again. It may have no URL left."""

    pk = models.CompositePrimaryKey("keyspace", "host_key")
    keyspace = loose_key("Keyspace")
    host_key = models.BigIntegerField()
    name = models.CharField(max_length=255)
    changes = models.BigIntegerField()  # A job that sees it rise has read outdated records.


class UrlVerdict(InKeyspace):
    """A `Verdict`, with places for numbers. A URL with no response that stays alone has no row."""

    page = models.BigIntegerField()
    evidence = models.CharField(max_length=100)
    stand_in = models.BigIntegerField()  # NO_STAND_IN if it is excluded.
    reason = models.CharField(max_length=100)
    content = models.BigIntegerField()
    title = models.BigIntegerField()
    kind = models.CharField(max_length=10, default="")
    response_place = models.BigIntegerField()  # The record whose response counts, or 0.
    # For a probable copy, the `short_key` of its URL's pattern. Otherwise 0.
    copy_pattern = models.BigIntegerField(default=0)
    is_trapped = models.BooleanField(default=False)  # It was fetched, and a trap has it.

    class Meta(InKeyspace.Meta):
        indexes = [
            models.Index(fields=["keyspace", "stand_in"], name="verdict_by_stand_in"),
            models.Index(fields=["keyspace", "kind", "place"], name="verdict_by_kind"),
            models.Index(fields=["keyspace", "copy_pattern", "place"], name="verdict_by_pattern"),
        ]


class BestSpelling(InKeyspace):
    """The record at this place is listed for the URL at `first_place`, which it repeats."""

    first_place = models.BigIntegerField()

    class Meta(InKeyspace.Meta):
        indexes = [models.Index(fields=["keyspace", "first_place"], name="spelling_by_first")]


class Route(InKeyspace):
    """The record at this place repeats the URL at `first_place`, but gave another page.

    Its fragment is a route, so it is listed too, for as long as that URL is.
    """

    first_place = models.BigIntegerField()

    class Meta(InKeyspace.Meta):
        indexes = [models.Index(fields=["keyspace", "first_place"], name="route_by_first")]


class CrossSiteRedirect(InKeyspace):
    """The redirects of the URL at this place leave its site, so the second pass judges it."""

    target_site = models.BigIntegerField()  # A host key.

    class Meta(InKeyspace.Meta):
        indexes = [models.Index(fields=["keyspace", "target_site"], name="redirect_by_target")]


class FoundTrap(models.Model):
    id = models.BigAutoField(primary_key=True)
    keyspace = loose_key("Keyspace")
    site_key = models.BigIntegerField()
    kind = models.CharField(max_length=10)
    pattern = models.TextField()
    low = models.IntegerField()
    high = models.IntegerField()
    urls = models.BigIntegerField()
    first_place = models.BigIntegerField()
    reason = models.CharField(max_length=100)
    examples = models.JSONField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["keyspace", "site_key"], name="trap_by_site")]

    @property
    def trap(self) -> Trap:
        return Trap(self.kind, self.pattern, self.low, self.high)


class HostCounts(Internal):
    pk = models.CompositePrimaryKey("keyspace", "host_key")
    keyspace = loose_key("Keyspace")
    host_key = models.BigIntegerField()
    pages = models.BigIntegerField()
    copies = models.BigIntegerField()
    errors = models.BigIntegerField()
    traps = models.BigIntegerField()
    searched_for_traps = models.BooleanField()
    kinds = models.JSONField(default=dict)  # Its pages by kind, without their copies.
