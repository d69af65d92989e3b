"""Accepting suggestions, and taking that back."""

from collections.abc import Callable, Iterable

from django.db.models import QuerySet

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Collection
from dedupsite.catalog.rules import start_rekey
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import cancel
from dedupsite.review.models import Suggestion
from filters.rules import Rules
from filters.urls.fingerprints import fingerprint


def intended_rules(collection: Collection) -> Rules:
    """Those in force, or those that a re-key is about to put in force."""
    coming = collection.next_keyspace if collection.being_rekeyed else None
    return coming.parsed_rules if coming else collection.rules


def digests_of(rules: Rules) -> list[bytes]:
    written = [*rules.on_hosts, *(f"?{parameter}" for parameter in rules.parameters)]
    return [fingerprint(rule) for rule in written]


def accepted_suggestions(collection: Collection) -> QuerySet[Suggestion]:
    digests = digests_of(intended_rules(collection))
    return Suggestion.objects.filter(collection=collection, digest__in=digests)


def unaccepted_suggestions(collection: Collection) -> QuerySet[Suggestion]:
    digests = digests_of(intended_rules(collection))
    return Suggestion.objects.filter(collection=collection).exclude(digest__in=digests)


def open_suggestions(collection: Collection) -> QuerySet[Suggestion]:
    return unaccepted_suggestions(collection).filter(dismissed=False)


def accept(collection_id: int, suggestions: Iterable[Suggestion]) -> None:
    _change(collection_id, lambda rules: rules.union(*(each.rules for each in suggestions)))


def retract(collection_id: int, suggestions: Iterable[Suggestion]) -> None:
    gone = Rules().union(*(each.rules for each in suggestions))
    _change(collection_id, lambda rules: rules.without(gone))


def _change(collection_id: int, change: Callable[[Rules], Rules]) -> None:
    """A re-key that is under way gives way to one with both changes, so nobody has to wait."""
    with short_transaction():
        collection = lock_collection(collection_id).collection
        if (rules := change(before := intended_rules(collection))) != before:
            if collection.rekey_job:
                cancel(collection.rekey_job)
            start_rekey(collection_id, rules)
