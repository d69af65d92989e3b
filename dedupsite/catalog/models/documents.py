"""The texts that records carry. Like the records, they do not depend on the rules."""

from django.db import models

from dedupsite.catalog.models.records import AtPlace
from dedupsite.db.fields import DigestField


class Text(AtPlace):
    """One distinct text, however many records have it. It is known by the place of the first.

    It stays under that number for as long as any record has it.
    """

    digest = DigestField()
    host_key = models.BigIntegerField()  # That of the first record: whose boilerplate it has.
    characters = models.IntegerField()
    content = models.BinaryField()  # UTF-8 in zlib.

    class Meta(AtPlace.Meta):
        constraints = [
            models.UniqueConstraint(fields=["collection", "digest"], name="text_by_digest")
        ]
        indexes = [
            models.Index(
                fields=["collection", "host_key", "place", "characters"], name="text_by_host"
            )
        ]


class Document(AtPlace):
    """The record at this place has the text of this number."""

    text = models.BigIntegerField()
    text_column = models.TextField(blank=True)
    html_column = models.TextField(blank=True)
    characters = models.IntegerField()  # Of the text and the HTML together.
    html = models.BinaryField()  # Only that of a column, as UTF-8 in zlib.

    class Meta(AtPlace.Meta):
        indexes = [models.Index(fields=["collection", "text", "place"], name="document_by_text")]
