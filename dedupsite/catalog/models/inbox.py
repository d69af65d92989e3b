"""What a collection has taken from inbox folders."""

from django.db import models

from dedupsite.db.fields import DigestField, loose_key


class TakenFile(models.Model):
    """A digest of a file's path, with its content or with its size and time of change.

    A file has one of each. The second spares reading it again. Both outlive the upload.
    """

    pk = models.CompositePrimaryKey("collection", "digest")
    collection = loose_key("Collection")
    digest = DigestField()

    class Meta:
        default_permissions = ()
