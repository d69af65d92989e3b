"""A collection: one memory of what has been seen."""

from functools import cached_property

from django.db import models
from django.db.models import Count, F, Sum
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from dedupsite.db.fields import DigestField
from dedupsite.jobs.models import Job
from filters.rules import Rules
from filters.urls.fingerprints import fingerprint

MAX_NAME_LENGTH = 100


class Keyspace(models.Model):
    """The fingerprints of one collection under one set of rules, and all derived from them.

    A collection changes its rules by filling another keyspace and then pointing at that one.
    """

    rules = models.JSONField(default=dict)
    rules_version = models.IntegerField()
    dropped = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()

    @cached_property
    def parsed_rules(self) -> Rules:
        return Rules.from_json(self.rules)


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
            kept=F("unique") - F("dropped"),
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
    # False where texts were stored without, so that a page which comes again has the same text.
    link_lists = models.BooleanField(default=True, editable=False)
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
