"""What follows from the records under a keyspace's rules. All of it can be worked out again."""

from django.db import models

from dedupsite.db.fields import DigestField, Internal, loose_key
from filters.urls.fingerprints import short_key


class InKeyspace(Internal):
    pk = models.CompositePrimaryKey("keyspace", "place")
    keyspace = loose_key("catalog.Keyspace")
    place = models.BigIntegerField()

    class Meta(Internal.Meta):
        abstract = True


class Url(InKeyspace):
    """The record at this place is the first with its fingerprint."""

    fingerprint = DigestField()
    host_key = models.BigIntegerField()

    class Meta(InKeyspace.Meta):
        constraints = [
            models.UniqueConstraint(fields=["keyspace", "fingerprint"], name="url_by_fingerprint")
        ]
        indexes = [models.Index(fields=["keyspace", "host_key", "place"], name="url_by_host")]


class Duplicate(InKeyspace):
    """The record at this place repeats the one at `first_place`."""

    first_place = models.BigIntegerField()

    class Meta(InKeyspace.Meta):
        indexes = [
            models.Index(fields=["keyspace", "first_place", "place"], name="duplicate_by_first")
        ]


class DocumentKey(InKeyspace):
    """Documents with one digest have the same URL and text. All but the first repeat it.

    A forgotten record's document has no row.
    """

    digest = DigestField()

    class Meta(InKeyspace.Meta):
        indexes = [models.Index(fields=["keyspace", "digest", "place"], name="document_by_digest")]


class Repeat(InKeyspace):
    """How many duplicates the URL at this place has. One with none has no row."""

    duplicates = models.BigIntegerField()

    class Meta(InKeyspace.Meta):
        indexes = [models.Index(fields=["keyspace", "duplicates", "place"], name="repeat_by_count")]


class Host(Internal):
    """A host's totals. `host_key` is 64 bits of its name's digest, so it needs no look-up."""

    pk = models.CompositePrimaryKey("keyspace", "host_key")
    keyspace = loose_key("Keyspace")
    host_key = models.BigIntegerField()
    name = models.CharField(max_length=255)
    urls = models.BigIntegerField()
    duplicates = models.BigIntegerField()

    class Meta(Internal.Meta):
        indexes = [models.Index(fields=["keyspace", "urls", "host_key"], name="host_by_size")]


host_key = short_key
NO_HOST = host_key("")  # That of documents without a URL.
