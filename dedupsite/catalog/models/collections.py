"""A collection: one memory of what has been seen."""

from functools import cached_property
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import Count, Exists, F, Func, OuterRef, Subquery, Sum
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models.analysis import ChangedHost
from dedupsite.db.fields import DigestField
from dedupsite.jobs.models import Job
from filters.rules import Rules
from filters.urls.fingerprints import fingerprint
from similarity.analysis.sites import Options
from similarity.urls.shapes import ShapeOptions

MAX_NAME_LENGTH = 100
ANALYSIS_VERSION = 4  # Raise it with any change to the verdicts, and every site is judged again.


def options_as_json(purpose: str, prefer: str, shapes: ShapeOptions) -> dict[str, Any]:
    """Only what the verdicts depend on, so that no other setting has the sites judged again."""
    chosen = shapes._replace(significant=[*shapes.significant])._asdict()
    shapes_used = chosen if purpose == "endpoints" else {}
    return {
        "version": ANALYSIS_VERSION,
        "purpose": purpose,
        "prefer": prefer,
        "shapes": shapes_used,
    }


class Keyspace(models.Model):
    """The fingerprints of one collection under one set of rules, and all derived from them.

    A collection changes its rules by filling another keyspace and then pointing at that one.
    """

    rules = models.JSONField(default=dict)
    rules_version = models.IntegerField()
    dropped = models.BigIntegerField(default=0)
    # The hosts of the records up to `queued_place` were noted as changed at `queued_at`, and those
    # up to `analyzed_place` have been judged, by these options.
    queued_place = models.BigIntegerField(default=0)
    queued_at = models.DateTimeField(null=True)
    analyzed_place = models.BigIntegerField(default=0)
    analysis_options = models.JSONField(null=True)
    redirects_pending = models.BooleanField(default=False)  # The second pass has work.
    unjudged_sites = models.JSONField(default=list)  # The names of those that are too large.
    # It rises whenever the analysis changes what became of a URL that it had judged before.
    list_version = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    @cached_property
    def parsed_rules(self) -> Rules:
        return Rules.from_json(self.rules)

    @property
    def options(self) -> Options:
        """Those of the stored verdicts."""
        if not (own := self.analysis_options):
            return Options(self.parsed_rules)
        shapes = ShapeOptions(**own["shapes"])
        return Options(self.parsed_rules, own["purpose"], own["prefer"], shapes)

    def has_work_for(self, options: dict[str, Any]) -> bool:
        """Say whether any of the queued records are still to be judged by these options."""
        changed = ChangedHost.objects.filter(keyspace=self)
        return self.analysis_options != options or self.redirects_pending or changed.exists()

    def is_analyzed(self, options: dict[str, Any]) -> bool:
        return self.analyzed_place == self.queued_place and not self.has_work_for(options)


def _listed_routes() -> Subquery:
    route, dropped = (apps.get_model("catalog", name).objects for name in ("Route", "Dropped"))
    gone = dropped.filter(keyspace=OuterRef("keyspace"), place=OuterRef("first_place"))
    routes = route.filter(~Exists(gone), keyspace=OuterRef("keyspace"))
    return Subquery(routes.values(count=Func("place", function="COUNT")))


class CollectionQuerySet(models.QuerySet["Collection"]):
    def live(self) -> "CollectionQuerySet":
        return self.exclude(name_digest=None)

    def named(self, name: str) -> "CollectionQuerySet":
        return self.filter(name_digest=fingerprint(name))

    def with_totals(self) -> "CollectionQuerySet":
        return self.annotate(
            upload_count=Count("uploads"),
            new=Sum("uploads__new", default=0),
            duplicate=Sum("uploads__duplicate", default=0),
            rejected=Sum("uploads__rejected", default=0),
            forgotten=Sum("uploads__forgotten", default=0),
            documents=Sum("uploads__documents", default=0),
            dropped=F("keyspace__dropped"),
            unique=F("new") - F("forgotten"),
            kept=F("unique") - F("dropped") + _listed_routes(),
            records=F("new") + F("duplicate") + F("rejected"),
        )


class Collection(models.Model):
    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    # MySQL would take "cafe" and "Café" for one name. Null while the collection is being deleted.
    name_digest = DigestField(unique=True, null=True, editable=False)
    keyspace = models.OneToOneField(Keyspace, models.PROTECT, editable=False)
    # Set from the start of a re-key until it takes over or is given up.
    next_keyspace = models.OneToOneField(
        Keyspace, models.PROTECT, null=True, editable=False, related_name="+"
    )
    rekey_job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")
    purpose = models.CharField(max_length=10, default="pages", editable=False)
    # Regular expressions, whose matches its comparisons leave out.
    ignored_text = models.JSONField(default=list, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    objects = CollectionQuerySet.as_manager()

    class Meta:
        verbose_name = _("collection")
        verbose_name_plural = _("collections")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:catalog_collection_urls", args=[self.pk])

    @property
    def rules(self) -> Rules:
        return self.keyspace.parsed_rules

    @property
    def being_rekeyed(self) -> bool:
        return bool(self.next_keyspace_id and self.rekey_job and self.rekey_job.unfinished)

    @property
    def being_deleted(self) -> bool:
        return self.name_digest is None


class CollectionLock(models.Model):
    """The row that every writer of a collection locks first.

    Locking the collection's own row would block new uploads, through their foreign key.
    """

    collection = models.OneToOneField(Collection, models.CASCADE, primary_key=True)
    last_place = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()
