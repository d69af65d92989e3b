"""Creating, naming and locking collections."""

import unicodedata

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.models import Collection, CollectionLock, Keyspace
from dedupsite.catalog.models.collections import MAX_NAME_LENGTH
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed, Postponed
from filters.rules import Rules
from filters.urls.canonical import RULES_VERSION
from filters.urls.fingerprints import fingerprint


class CollectionBusy(Postponed):
    """Its rules are being changed. A job waits for that, and a request is told to try again."""


class CollectionUnusable(JobFailed):
    """It was deleted, or a newer version made it."""


def validate_name(name: str) -> None:
    if not name or name != name.strip():
        raise ValidationError(_("A collection's name cannot be empty, or start or end in a space."))
    if len(name) > MAX_NAME_LENGTH:
        raise ValidationError(_("A collection's name has at most %d characters.") % MAX_NAME_LENGTH)
    if "/" in name or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise ValidationError(_("A collection's name cannot hold a slash or a control character."))


def create_keyspace(rules: Rules) -> Keyspace:
    return Keyspace.objects.create(rules=rules.to_json(), rules_version=RULES_VERSION)


def get_or_create_collection(
    name: str, rules: Rules | None = None, purpose: str = "pages"
) -> Collection:
    """Return the collection of exactly this name. Callers that race get the same one.

    The rules and the purpose apply only if it is new.
    """
    validate_name(name)
    if existing := Collection.objects.named(name).first():
        return existing
    try:
        with transaction.atomic():
            collection = Collection.objects.create(
                name=name,
                name_digest=fingerprint(name),
                purpose=purpose,
                keyspace=create_keyspace(rules or Rules()),
            )
            CollectionLock.objects.create(collection=collection)
            return collection
    except IntegrityError:
        return Collection.objects.named(name).get()


def live_collection_for_job(collection_id: int) -> Collection:
    if collection := Collection.objects.live().filter(pk=collection_id).first():
        return collection
    raise CollectionUnusable(gettext_noop("the collection was deleted"))


def lock_collection(collection_id: int) -> CollectionLock:
    """Become the collection's only writer until the transaction ends.

    The lock's `collection` is read afterwards, so it shows what the previous holder did.
    """
    lock = CollectionLock.objects.select_for_update().filter(pk=collection_id).first()
    if lock is None or lock.collection.being_deleted:
        raise CollectionUnusable(gettext_noop("the collection was deleted"))
    if lock.collection.keyspace.rules_version != RULES_VERSION:
        raise CollectionUnusable(
            gettext_noop("a newer version of dedupsite made this collection; upgrade this worker")
        )
    return lock


def take_turn(collection_id: int) -> CollectionLock:
    """Lock the collection in order to change its records, or raise CollectionBusy.

    A re-key that failed or was cancelled is given up, since the change would outdate its work.
    """
    lock = lock_collection(collection_id)
    collection = lock.collection
    if collection.being_rekeyed:
        raise CollectionBusy(
            gettext_noop("Waiting for the collection's change of rules to finish.")
        )
    if collection.next_keyspace_id:
        discard_keyspace(collection, collection.next_keyspace_id)
        collection.next_keyspace = collection.rekey_job = None
        collection.save(update_fields=["next_keyspace", "rekey_job"])
    return lock


def discard_keyspace(collection: Collection, keyspace_id: int) -> None:
    enqueue("delete fingerprints", collection.name, {"keyspace_id": keyspace_id})
