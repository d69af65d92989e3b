"""An export that was too large to wait for, and its file."""

import secrets

from django.conf import settings
from django.db import models

from dedupsite.catalog.models.collections import Collection
from dedupsite.catalog.models.uploads import Upload
from dedupsite.db.fields import MessageField
from dedupsite.jobs.models import Job


def stored_name(export: "Export", name: str) -> str:
    return f"exports/{secrets.token_hex(16)}"


class Export(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="exports")
    upload = models.ForeignKey(Upload, models.CASCADE, null=True, related_name="exports")
    what = models.CharField(max_length=20)
    format = models.CharField(max_length=10)
    scope = models.JSONField(default=dict)
    note = models.CharField(max_length=200, blank=True)  # Why it has nothing to report.
    summary = MessageField(blank=True, default="")  # What a sitemap holds, and leaves out.
    name = models.CharField(max_length=300)
    # Set only once the file is whole.
    file = models.FileField(upload_to=stored_name, blank=True)
    size = models.BigIntegerField(default=0)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()
