"""Creating, naming and locking collections."""

import unicodedata

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, CollectionLock, Keyspace
from dedupsite.catalog.models.collections import MAX_NAME_LENGTH
from dedupsite.jobs.execution import JobFailed
from filters.canonical import RULES_VERSION
from filters.fingerprints import fingerprint


def validate_name(name: str) -> None:
    if not name or name != name.strip():
        raise ValidationError(_("A collection's name cannot be empty, or start or end in a space."))
    if len(name) > MAX_NAME_LENGTH:
        raise ValidationError(_("A collection's name has at most %d characters.") % MAX_NAME_LENGTH)
    if "/" in name or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise ValidationError(_("A collection's name cannot hold a slash or a control character."))


def get_or_create_collection(name: str) -> Collection:
    """Return the collection of exactly this name. Callers that race get the same one."""
    validate_name(name)
    if existing := Collection.objects.named(name).first():
        return existing
    try:
        with transaction.atomic():
            collection = Collection.objects.create(
                name=name,
                name_digest=fingerprint(name),
                keyspace=Keyspace.objects.create(rules_version=RULES_VERSION),
            )
            CollectionLock.objects.create(collection=collection)
            return collection
    except IntegrityError:
        return Collection.objects.named(name).get()


def lock_collection(collection_id: int) -> CollectionLock:
    """Become the collection's only writer until the transaction ends.

    The lock's `collection` is read afterwards, so it shows what the previous holder did.
    """
    lock = CollectionLock.objects.select_for_update().filter(pk=collection_id).first()
    if lock is None or lock.collection.being_deleted:
        raise JobFailed("the collection was deleted")
    return lock
