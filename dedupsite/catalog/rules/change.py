"""Changing a collection's rules: a new keyspace is filled from the records, then takes over."""

from collections import Counter

from django.db.models import F
from django.utils.translation import gettext_noop

from dedupsite.catalog import signals, sql
from dedupsite.catalog.collections import (
    CollectionBusy,
    create_keyspace,
    discard_keyspace,
    lock_collection,
    take_turn,
)
from dedupsite.catalog.decisions import replay_pairs
from dedupsite.catalog.models import Collection, Upload, Url
from dedupsite.catalog.records.documents import store_keys, text_numbers
from dedupsite.catalog.records.write import write_outcomes
from dedupsite.catalog.rules.replay import Replayed, replay
from dedupsite.db.transactions import pipelined, short_transaction
from dedupsite.jobs.control import enqueue, retry
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from filters.rules import Rules


def start_rekey(
    collection_id: int, rules: Rules, wake_worker: bool = True, *, resume: bool = False
) -> Job:
    """Queue the change, for which uploads will wait. Raises CollectionBusy if one is under way.

    With `resume`, an unfinished change to the same rules is returned instead, to go on from its
    last step, and CollectionBusy names the other rules that are under way.
    """
    with short_transaction():
        if resume and (earlier := _resume(lock_collection(collection_id).collection, rules)):
            return earlier
        collection = take_turn(collection_id).collection
        collection.next_keyspace = create_keyspace(rules)
        arguments = {"collection_id": collection_id, "keyspace_id": collection.next_keyspace.pk}
        job = enqueue("change rules", collection.name, arguments, wake_worker=wake_worker)
        collection.rekey_job = job
        collection.save(update_fields=["next_keyspace", "rekey_job"])
        return job


def _resume(collection: Collection, rules: Rules) -> Job | None:
    """Return the job that changes the locked collection to these rules, queued again if it stopped.

    A stopped job's work is still valid here, or `take_turn` would have discarded its keyspace.
    A running job keeps its lease, because nothing tells a dead process from a slow one.
    """
    keyspace, job = collection.next_keyspace, collection.rekey_job
    if keyspace is None or job is None:
        return None
    if keyspace.parsed_rules == rules:
        retry(job)
        job.refresh_from_db()
        return job
    if job.unfinished:
        raise CollectionBusy(
            f"the collection's rules are being changed to {keyspace.parsed_rules}; apply those "
            "again to finish that change, or cancel it on the collection's page, and then try again"
        )
    return None


def rekey(lease: Lease, collection_id: int, keyspace_id: int) -> None:
    """Readers see the old outcomes and totals until the last step, and the new ones after it."""
    while True:
        with lease.step() as job:
            lock = lock_collection(collection_id)
            collection, keyspace = lock.collection, lock.collection.next_keyspace
            if collection.keyspace_id == keyspace_id:
                return
            if keyspace is None or keyspace.pk != keyspace_id:
                raise JobFailed(
                    gettext_noop("the collection has changed since; apply the rules again")
                )
            gains = Counter(job.position.get("gains", {}))
            replayed = replay(collection, keyspace.parsed_rules, job.done)
            if replayed:
                gains.update(_store(collection, keyspace_id, replayed, job.done))
                job.position = {"gains": {upload: gain for upload, gain in gains.items() if gain}}
                job.done, job.total = replayed.last_place, lock.last_place
            elif place := replay_pairs(collection, keyspace_id, job.position.get("rulings", 0)):
                job.position["rulings"] = place
            else:
                _take_over(collection, gains)
                return


def _store(
    collection: Collection, keyspace_id: int, replayed: Replayed, after: int
) -> Counter[str]:
    """Return by how many each upload's new URLs grow, or shrink."""
    _, places, _, digests, hosts = replayed
    known = sql.places_of(keyspace_id, set(digests))
    with pipelined():
        new = write_outcomes(keyspace_id, places, digests, hosts, known)
    fingerprints = dict(zip(replayed.places, replayed.fingerprints, strict=True))
    store_keys(keyspace_id, text_numbers(collection.pk, replayed.places), fingerprints)
    old = Url.objects.filter(
        keyspace=collection.keyspace_id, place__range=(after + 1, replayed.last_place)
    )
    upload_at = dict(zip(replayed.places, map(str, replayed.uploads), strict=True))
    gains = Counter(upload_at[place] for place in new)
    gains.subtract(upload_at[place] for place in old.values_list("place", flat=True))
    return gains


def _take_over(collection: Collection, gains: Counter[str]) -> None:
    for upload, gain in gains.items():
        Upload.objects.filter(pk=upload).update(
            new=F("new") + gain, duplicate=F("duplicate") - gain
        )
    discard_keyspace(collection, collection.keyspace_id)
    Collection.objects.filter(pk=collection.pk).update(
        keyspace=collection.next_keyspace, next_keyspace=None, rekey_job=None
    )
    signals.keys_changed.send(Collection, collection=collection)
