"""What follows from the records under a keyspace's rules. All of it can be worked out again."""

from django.db import models

from dedupsite.db.fields import DigestField, loose_key
from filters.urls.fingerprints import fingerprint


class Url(models.Model):
    """The record at this place is the first with its fingerprint."""

    pk = models.CompositePrimaryKey("keyspace", "place")
    keyspace = loose_key("Keyspace")
    place = models.BigIntegerField()
    fingerprint = DigestField()
    host_key = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["keyspace", "fingerprint"], name="url_by_fingerprint")
        ]
        indexes = [models.Index(fields=["keyspace", "host_key", "place"], name="url_by_host")]


class Duplicate(models.Model):
    """The record at this place repeats the one at `first_place`."""

    pk = models.CompositePrimaryKey("keyspace", "place")
    keyspace = loose_key("Keyspace")
    place = models.BigIntegerField()
    first_place = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["keyspace", "first_place", "place"], name="duplicate_by_first")
        ]


class DocumentKey(models.Model):
    """Documents with one digest have the same URL and text. All but the first repeat it.

    A forgotten record's document has no row.
    """

    pk = models.CompositePrimaryKey("keyspace", "place")
    keyspace = loose_key("Keyspace")
    place = models.BigIntegerField()
    digest = DigestField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["keyspace", "digest", "place"], name="document_by_digest")]


class Repeat(models.Model):
    """How many duplicates the URL at this place has. One with none has no row."""

    pk = models.CompositePrimaryKey("keyspace", "place")
    keyspace = loose_key("Keyspace")
    place = models.BigIntegerField()
    duplicates = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["keyspace", "duplicates", "place"], name="repeat_by_count")]


class Host(models.Model):
    """A host's totals. `host_key` is 64 bits of its name's digest, so it needs no look-up."""

    pk = models.CompositePrimaryKey("keyspace", "host_key")
    keyspace = loose_key("Keyspace")
    host_key = models.BigIntegerField()
    name = models.CharField(max_length=255)
    urls = models.BigIntegerField()
    duplicates = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["keyspace", "urls", "host_key"], name="host_by_size")]


def host_key(host: str) -> int:
    return int.from_bytes(fingerprint(host)[:8], "big", signed=True)


NO_HOST = host_key("")  # That of documents without a URL.
