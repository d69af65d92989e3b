"""A clustering's traps, and its counts for each host."""

from django.db import models

from dedupsite.db.fields import Internal, loose_key
from filters.traps import Trap


class FoundTrap(models.Model):
    id = models.BigAutoField(primary_key=True)
    clustering = models.ForeignKey("Clustering", models.CASCADE, related_name="traps")
    kind = models.CharField(max_length=10)
    pattern = models.TextField()
    low = models.IntegerField()
    high = models.IntegerField()
    urls = models.BigIntegerField()
    reason = models.CharField(max_length=100)
    examples = models.JSONField()

    class Meta:
        default_permissions = ()

    @property
    def trap(self) -> Trap:
        return Trap(self.kind, self.pattern, self.low, self.high)


class HostCounts(Internal):
    pk = models.CompositePrimaryKey("clustering", "host_key")
    clustering = loose_key("Clustering")
    host_key = models.BigIntegerField()
    pages = models.BigIntegerField()
    copies = models.BigIntegerField()
    errors = models.BigIntegerField()
    traps = models.BigIntegerField()
