"""Proposed rules. One is accepted for as long as it is among the collection's rules."""

from django.db import models

from dedupsite.catalog.models import Collection
from dedupsite.db.fields import DigestField
from dedupsite.jobs.models import Job
from filters.rules import Rules
from filters.rules.scopes import Scope
from similarity.suggestions.findings import Difference


class Suggestion(models.Model):
    id = models.BigAutoField(primary_key=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    digest = DigestField()  # Of the rule, which a later run finds it by.
    host = models.TextField()
    path = models.TextField(blank=True)
    parameter = models.TextField(blank=True)
    switch = models.CharField(max_length=20, blank=True)

    saves = models.BigIntegerField()
    evidence = models.JSONField()  # An Evidence, whose examples are places.
    run = models.BigIntegerField()  # The id of the last job that found it.
    dismissed = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["collection", "digest"], name="suggestion_by_rule")
        ]
        indexes = [models.Index(fields=["collection", "saves", "id"], name="suggestion_by_saving")]

    @property
    def rules(self) -> Rules:
        return Difference(Scope(self.host, self.path), self.parameter, self.switch).rules


class Search(models.Model):
    """The latest job that looked for a collection's rules."""

    collection = models.OneToOneField(
        Collection, models.CASCADE, primary_key=True, related_name="+"
    )
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        default_permissions = ()
