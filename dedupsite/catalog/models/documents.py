"""The texts that records carry. Like the records, they do not depend on the rules."""

from django.db import models

from dedupsite.db.fields import DigestField, loose_key


class Text(models.Model):
    """One distinct text, however many records have it. It is known by the place of the first.

    It stays under that number for as long as any record has it.
    """

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    digest = DigestField()
    host_key = models.BigIntegerField()  # That of the first record: whose boilerplate it has.
    characters = models.IntegerField()
    content = models.BinaryField()  # UTF-8 in zlib.

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["collection", "digest"], name="text_by_digest")
        ]
        indexes = [
            models.Index(
                fields=["collection", "host_key", "place", "characters"], name="text_by_host"
            )
        ]


class Document(models.Model):
    """The record at this place has the text of this number."""

    pk = models.CompositePrimaryKey("collection", "place")
    collection = loose_key("Collection")
    place = models.BigIntegerField()
    text = models.BigIntegerField()
    text_column = models.TextField(blank=True)
    html_column = models.TextField(blank=True)
    characters = models.IntegerField()  # Of the text and the HTML together.
    html = models.BinaryField()  # Only that of a column, as UTF-8 in zlib.

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["collection", "text", "place"], name="document_by_text")]
