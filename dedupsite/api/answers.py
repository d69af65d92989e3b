"""The answer to `check`, and its memory for callers that retry."""

import json
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from dedupsite.api.models import Answer
from dedupsite.catalog.collections import CollectionBusy, take_turn
from dedupsite.catalog.models import Collection
from dedupsite.catalog.uploads import given_responses, key_urls, look_up_urls, record_urls
from dedupsite.db.transactions import short_transaction
from dedupsite.dedup.keys import KeyedBatch
from filters.rules import Rules
from filters.urls.fingerprints import fingerprint

KEPT_FOR = timedelta(days=7)
_EXPIRED_A_CALL = 100

Results = list[dict[str, str | None]]
Responses = Sequence[Mapping[str, Any] | None]


class KeyReused(Exception):
    """The Idempotency-Key belongs to other URLs."""


class Retry(NamedTuple):
    """What a retry of a call is known by."""

    key_digest: bytes
    urls_digest: bytes

    @classmethod
    def of(cls, user_id: int, key: str, urls: Sequence[str]) -> "Retry":
        return cls(fingerprint(json.dumps([user_id, key])), fingerprint(json.dumps(urls)))


def look(collection: Collection, urls: Sequence[str]) -> Results:
    return _results(urls, *look_up_urls(collection, urls))


def record(
    collection: Collection,
    urls: Sequence[str],
    retry: Retry | None = None,
    responses: Responses = (),
) -> Results:
    """Record the URLs in one transaction, which also stores the answer for a retry.

    A retry records nothing and gets the first answer, even during a re-key, when any other call
    raises CollectionBusy. Raises KeyReused.
    """
    try:
        return _record(collection, urls, retry, responses)
    except CollectionBusy:
        if retry and (answer := _earlier(collection, retry)):
            return _again(urls, answer)
        raise


def _record(
    collection: Collection, urls: Sequence[str], retry: Retry | None, responses: Responses
) -> Results:
    keyed = key_urls(urls, collection.rules)  # While other callers have the lock.
    given = given_responses(responses)
    with short_transaction():
        lock = take_turn(collection.pk)
        if retry and (answer := _earlier(collection, retry)):
            return _again(urls, answer)
        if lock.collection.keyspace_id != collection.keyspace_id:
            keyed = key_urls(urls, lock.collection.rules)
        new = record_urls(lock, keyed, given)
        if retry:
            _keep(lock.collection, retry, new)
    return _results(urls, keyed, new)


def _results(urls: Sequence[str], keyed: KeyedBatch, new: Sequence[int]) -> Results:
    results: Results = [
        {"url": url, "status": "duplicate", "canonical": canonical}
        for url, canonical in zip(urls, keyed.canonicals, strict=True)
    ]
    for index in new:
        results[index]["status"] = "new"
    for index, reason in keyed.batch.rejections.items():
        results[index].update(status="rejected", canonical=None, reason=reason)
    return results


def _earlier(collection: Collection, retry: Retry) -> Answer | None:
    # By the digest alone, or the database might choose to read the collection's whole week.
    for answer in Answer.objects.filter(key_digest=retry.key_digest):
        if answer.collection_id == collection.pk and answer.created_at > timezone.now() - KEPT_FOR:
            if answer.urls_digest != retry.urls_digest:
                raise KeyReused
            return answer
    return None


def _again(urls: Sequence[str], answer: Answer) -> Results:
    bits = int(answer.new, 16)
    new = [index for index in range(len(urls)) if bits >> index & 1]
    return _results(urls, key_urls(urls, Rules.from_json(answer.rules)), new)


def _keep(collection: Collection, retry: Retry, new: Sequence[int]) -> None:
    """Each call clears more expired answers than it adds, so no schedule has to."""
    Answer.objects.create(
        collection=collection,
        rules=collection.keyspace.rules,
        new=f"{sum(1 << index for index in new):x}",
        **retry._asdict(),
    )
    old = Answer.objects.filter(collection=collection, created_at__lte=timezone.now() - KEPT_FOR)
    if expired := list(old.values_list("pk", flat=True)[:_EXPIRED_A_CALL]):
        Answer.objects.filter(pk__in=expired).delete()
