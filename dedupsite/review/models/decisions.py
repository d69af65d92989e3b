"""The log of decisions. What each did to which record is in the catalog's pairs."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models import Collection
from dedupsite.db.fields import DigestField
from dedupsite.jobs.models import Job


class Action(models.TextChoices):
    KEEP = "keep"
    KEEP_ALL = "keep all"
    TAKE_OUT = "take out"
    ADVICE = "advice"  # Only in the log: the analysis drops by itself what these did.
    EXCLUDE = "exclude"  # A trap, whose bounds are in `filter`.


class DecisionQuerySet(models.QuerySet["Decision"]):
    def keeping_all(self, ids: set[int]) -> set[int]:
        """Return those of the decisions that said "not duplicates"."""
        return set(self.filter(pk__in=ids, action=Action.KEEP_ALL).values_list("pk", flat=True))

    def counts(self, collection_id: int) -> tuple[int, int]:
        """Return how many were ever made, and how many of those are undone."""
        own = self.filter(collection=collection_id)
        counted = own.aggregate(made=models.Count("pk"), undone=models.Count("undone_at"))
        return counted["made"], counted["undone"]


class Decision(models.Model):
    id = models.BigAutoField(primary_key=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    action = models.CharField(max_length=10, choices=Action)
    keep = models.IntegerField(default=1)
    # The chosen representative, or what was taken out. As a URL, it outlives any one record.
    member = models.TextField(blank=True)
    place = models.BigIntegerField(null=True)  # In its stead, for a document: a URL has several.

    # Either one cluster, as it was then, or a filter over the queue.
    kind = models.CharField(max_length=10, blank=True)
    pattern = models.TextField(blank=True)
    group_key = DigestField(null=True)
    names_key = models.BigIntegerField(default=0)
    # A URL of the pattern, and the setting that shaped it: other rules spell the pattern anew.
    example = models.TextField(blank=True)
    significant = models.JSONField(default=list)
    filter = models.JSONField(null=True)
    standing = models.BooleanField(default=False)  # It also decides members that come later.
    drop_different = models.BooleanField(default=False)  # It may drop pages known to differ.
    # What it dropped past this place, nobody has seen. For a trap, it has been applied up to there.
    last_place_seen = models.BigIntegerField(default=0)

    clusters = models.BigIntegerField(default=0)
    dropped = models.BigIntegerField(default=0)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)
    undone_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    undone_at = models.DateTimeField(null=True)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        verbose_name = _("decision")
        verbose_name_plural = _("decisions")
        default_permissions = ("add", "change")
        indexes = [models.Index(fields=["collection", "action"], name="decision_by_action")]

    def __str__(self) -> str:
        if self.action == Action.ADVICE:
            return gettext("Accept the advice")
        if self.action == Action.EXCLUDE:
            return gettext("Exclude a trap")
        if self.action == Action.TAKE_OUT:
            return gettext("Take a member out") if self.kind else gettext("Keep a dropped URL")
        if self.action == Action.KEEP_ALL:
            return gettext("Keep all")
        if self.keep > 1:
            return gettext("Keep %d") % self.keep
        return (
            gettext("Keep a chosen member")
            if self.member or self.place
            else gettext("Keep the representative")
        )

    @property
    def maker(self) -> str:
        """A command makes decisions with no user, and a user can be deleted."""
        return str(self.user or gettext("Somebody"))

    def kept_of(self, members: int) -> int:
        return members if self.action == Action.KEEP_ALL else self.keep

    def get_absolute_url(self) -> str:
        return reverse("admin:review_cluster_decision", args=[self.collection_id, self.pk])
