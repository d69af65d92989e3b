"""Tokens, and the answers that are kept for retries."""

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from dedupsite.catalog.models import Collection
from dedupsite.db.fields import DigestField


class Token(models.Model):
    """Lets its bearer act as the user. Only a digest of the secret is stored."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    name = models.CharField(_("name"), max_length=100, blank=True)
    digest = DigestField(unique=True, editable=False)
    start = models.CharField(max_length=12, editable=False)  # Enough to tell tokens apart.
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("token")
        verbose_name_plural = _("tokens")
        default_permissions = ("view", "add", "delete")  # Each is about other users' tokens.

    def __str__(self) -> str:
        return self.name or f"{self.start}…"


class Answer(models.Model):
    """What a call with an Idempotency-Key was told. It changes only under the collection's lock.

    The rest of the answer follows from the rules and the retry's own URLs, so a row stays small.
    """

    id = models.BigAutoField(primary_key=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    key_digest = DigestField(db_index=True)  # Of the user and the key.
    urls_digest = DigestField()
    rules = models.JSONField()
    new = models.TextField()  # In hex, a number with a bit set at each new URL's index.
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["collection", "created_at"], name="answer_by_age")]
