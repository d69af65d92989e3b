"""A collection's clusters, and the settings that made them."""

from functools import cached_property
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models import Collection, Response
from dedupsite.db.fields import DigestField, loose_key
from dedupsite.jobs.models import Job
from dedupsite.review.models.decisions import Decision
from similarity.lsh.methods import Method
from similarity.urls.shapes import ShapeOptions

# The queue's order, and after it what else the queue reads, so that it needs no row of the table.
_RANKED = ("undecided", "advice", "size", "id", "twin", "kept")

# A cluster's advice: its members are all known to be different pages, or a person must look.
LEAVE, ASK = 0, 1


class Settings(models.Model):
    """What a person can set about a collection's clusters."""

    significant = models.JSONField(default=list)
    slugs = models.IntegerField(null=True)
    languages = models.BooleanField(default=False)
    near_urls = models.BooleanField(default=False)  # Whether the `simhash` kind is worked out.
    method = models.CharField(max_length=10, default="combined")
    threshold = models.FloatField(default=0.5)
    prefer = models.CharField(max_length=10, default="best")  # Which URL of a page to keep.

    class Meta:
        abstract = True

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in Settings._meta.fields}

    @property
    def shape_options(self) -> ShapeOptions:
        return ShapeOptions(self.significant, self.slugs, self.languages)

    @property
    def text_method(self) -> Method:
        return Method(self.method, self.threshold)


class Clustering(Settings):
    """All clusters of a collection under one revision of its review, with what went into them."""

    collection = models.ForeignKey(Collection, models.PROTECT, related_name="+")
    revision = models.IntegerField()
    rules = models.JSONField()
    last_place = models.BigIntegerField(default=0)  # Every record up to here has been assigned.
    kinds = models.CharField(max_length=100, default="ptvs")  # The marks of its kinds.
    purpose = models.CharField(max_length=10, default="pages")
    policies_applied_at = models.BigIntegerField(default=0)  # The `last_place` of that time.
    wasteful_hosts = models.JSONField(default=list)
    histogram = models.JSONField(default=list)
    finished_at = models.DateTimeField(null=True)
    changes = models.BigIntegerField(default=0)  # How often its clusters' rows were rewritten.

    class Meta:
        default_permissions = ()

    @cached_property
    def has_responses(self) -> bool:
        return Response.objects.filter(collection=self.collection_id).exists()

    @property
    def version(self) -> str:
        """Changes whenever the queue can differ from what an earlier page showed."""
        made, undone = Decision.objects.counts(self.collection_id)
        return f"{self.pk}.{self.last_place}.{self.changes}.{made}.{undone}"


class Review(Settings):
    """A collection's cluster settings and state. It changes only under the collection's lock."""

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True)
    # Raised by any change that a clustering cannot follow bit by bit.
    revision = models.IntegerField(default=1)
    current = models.ForeignKey(Clustering, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # The latest run.
    active_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    analysis_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        default_permissions = ()


class Cluster(models.Model):
    """Its members are the group's places, up to `last_place`, that have one of its name sets."""

    id = models.BigAutoField(primary_key=True)
    clustering = loose_key("Clustering")
    group_key = DigestField()
    names_key = models.BigIntegerField()  # That of the maximal set.
    name_keys = models.TextField()  # Those of all its sets, with spaces between.
    last_place = models.BigIntegerField()

    kind = models.CharField(max_length=10)
    pattern = models.TextField()
    host_key = models.BigIntegerField()
    representative = models.BigIntegerField()
    samples = models.CharField(max_length=100)  # A few other members' places.
    size = models.BigIntegerField()
    kept = models.BigIntegerField()
    cleared = models.BigIntegerField()  # The most kept members that one "Keep all" covers.
    undecided = models.BooleanField()
    advice = models.SmallIntegerField(default=ASK)  # Always ASK once it is decided.
    different = models.BigIntegerField(default=0)  # Kept pages known to differ from the first.
    # The latest decision about any member, through whichever cluster, and all the members' pairs.
    last_decision = models.BigIntegerField(default=0)
    pairs = models.BigIntegerField(default=0)
    # Clusters with the same members have the same signature. All but one of them are twins.
    signature = models.BigIntegerField()
    twin = models.BooleanField()

    class Meta:
        verbose_name = _("cluster")
        verbose_name_plural = _("clusters")
        default_permissions = ("view",)
        constraints = [
            models.UniqueConstraint(
                fields=["clustering", "group_key", "names_key"], name="cluster_by_group"
            )
        ]
        indexes = [
            models.Index(fields=["clustering", *_RANKED], name="cluster_by_size"),
            models.Index(fields=["clustering", "kind", *_RANKED], name="cluster_by_kind"),
            models.Index(
                fields=["clustering", "host_key", *_RANKED, "kind"], name="cluster_by_host"
            ),
            models.Index(fields=["clustering", "signature"], name="cluster_by_members"),
        ]

    @property
    def key(self) -> str:
        """Unlike the id, this is the same in the next clustering."""
        return f"{self.group_key.hex()}{self.names_key}"

    @property
    def version(self) -> str:
        """Changes whenever a decision would no longer be about what a page showed."""
        decided = f"{self.last_decision}.{self.pairs}"
        return f"{self.signature}.{self.kept}.{self.cleared}.{decided}.{self.different}"

    @property
    def unknown(self) -> int:
        """How many of the kept members may or may not be the same page as the first."""
        return max(0, self.surplus - self.different)

    @property
    def surplus(self) -> int:
        return max(0, self.kept - 1)
