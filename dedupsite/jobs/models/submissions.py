"""A form that was sent, so that its repeat does nothing."""

from django.db import models

from dedupsite.db.fields import DigestField


class Submission(models.Model):
    id = models.BigAutoField(primary_key=True)
    digest = DigestField(unique=True)  # Of the user, the page and what was sent.
    location = models.TextField(blank=True)  # Where it led. Empty while it is being handled.
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        default_permissions = ()
