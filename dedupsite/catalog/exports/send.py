"""Puts a collection's clean list, or an upload's part of it, into a request queue."""

from base64 import b64encode
from queue import Full
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job
from dedupsite.catalog.exports.readiness import unjudged_sites, wait_until_ready
from dedupsite.catalog.models import Collection, Upload
from dedupsite.catalog.records.entries import Entry
from dedupsite.catalog.records.selection import Selection
from dedupsite.catalog.records.stream import entries_after
from dedupsite.dedup.keys import is_request
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from dedupsite.frontier import QueueError
from dedupsite.frontier.queues import Queue
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed, Postponed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import CrawlQueue, Job
from dedupsite.jobs.schedules.registry import Result
from dedupsite.readers.batch import UNKNOWN_BODY
from filters.messages import Message
from filters.requests import request_key

KIND = gettext_noop("send to queue")


def send_fields() -> dict[str, forms.Field]:
    def queues() -> list[tuple[int, str]]:
        return [(queue.pk, str(queue)) for queue in CrawlQueue.objects.order_by("name", "pk")]

    which = [("all", _("All of them")), ("unseen", _("Only those that the queue has not seen"))]
    return {
        "queue": forms.TypedChoiceField(label=_("Queue"), choices=queues, coerce=int),
        "which": forms.ChoiceField(label=_("Which URLs"), choices=which),
    }


def start_sending(collection: Collection, upload: Upload | None, queue: int, which: str) -> Job:
    subject = f"{(upload or collection).name} → {CrawlQueue.objects.get(pk=queue).name}"
    arguments = {"collection_id": collection.pk, "upload_id": upload and upload.pk}
    return enqueue(KIND, subject, arguments | {"queue": queue, "which": which})


def send(lease: Lease, collection_id: int, upload_id: int | None, queue: int, which: str) -> None:
    _send(lease, lease.job.position, collection_id, upload_id, queue, which)


def send_on_schedule(
    lease: Lease, collection_id: int, queue: int, which: str, scope: dict[str, Any] | None = None
) -> list[Result]:
    state = lease.job.position["chore"]
    try:
        _send(lease, state, collection_id, None, queue, which, scope)
    except (JobFailed, QueueError) as error:
        return [
            Result(Message("Not all was sent to the queue: {cause}", cause=error), problem=True)
        ]
    sent = Result(Message("URLs sent to the queue: {sent}.", sent=state.get("sent", 0)))
    return [sent, Result(NOTHING_IN_SCOPE)] if scope and not state.get("matched") else [sent]


def _send(
    lease: Lease,
    state: dict[str, int],
    collection_id: int,
    upload_id: int | None,
    queue_id: int,
    which: str,
    scope: dict[str, Any] | None = None,
) -> None:
    """A batch is put before its step commits, so a crash can repeat one but never skip it."""
    collection = live_collection_for_job(collection_id)
    uploads = collection.uploads.filter(pk=upload_id) if upload_id else collection.uploads.all()
    upload = uploads.first() if upload_id else None
    if upload_id and not upload:
        raise JobFailed(gettext_noop("the upload was removed"))
    if not (registered := CrawlQueue.objects.filter(pk=queue_id).first()):
        raise JobFailed(gettext_noop("the queue is no longer registered"))
    if registered.on_kafka and which == "unseen":
        raise JobFailed(gettext_noop("a Kafka queue does not know what it has seen"))
    wait_until_ready(lease, collection, upload)
    total = sum(each.records for each in uploads)
    selection = Selection(collection, scope or {})
    if (judged := live_collection_for_job(collection_id).keyspace).unjudged_sites:
        raise JobFailed(unjudged_sites(collection))
    with registered.open() as queue:
        for entries in entries_after(collection, upload, state.get("place", 0)):
            if (
                now := live_collection_for_job(collection_id).keyspace
            ).pk != collection.keyspace_id:
                raise Postponed(gettext_noop("The rules have changed. It goes on under the new."))
            # What stands for a URL may now lie past the records that it set out to send.
            if now.list_version != judged.list_version:
                raise Postponed(gettext_noop("The list has changed. It goes on with the new."))
            entries = [entry for entry in entries if entry.place <= judged.analyzed_place]
            marked = selection.marked(entries, as_listed=True) if selection else entries
            kept = [e for e in marked if e.status == "new" and e.text and not e.forgotten]
            answers, fault = _put(queue, kept, which, marking=not registered.on_kafka)
            if fault:
                entries = [entry for entry in entries if entry.place < kept[len(answers)].place]
            with lease.step(advances=bool(entries)) as job:
                state["place"] = entries[-1].place if entries else state.get("place", 0)
                state["sent"] = state.get("sent", 0) + sum(answers)
                state["matched"] = state.get("matched", 0) + len(answers)
                state["read"] = state.get("read", 0) + len(entries)
                job.done, job.total = state["read"], total
            if isinstance(fault, Full):
                raise Postponed(gettext_noop("Waiting for room in the queue."))
            if fault:
                raise fault


def _put(
    queue: Queue, entries: list[Entry], which: str, marking: bool
) -> tuple[list[bool], Exception | None]:
    items = [_item(entry) for entry in entries]
    keys = [_key(entry) for entry in entries]
    try:
        if which == "unseen":
            return queue.put_many_if_unseen(items, keys, block=False), None
        queue.put_many(items, block=False, keys=keys if marking else None)
    except (Full, QueueError) as fault:
        return vars(fault)["answers"], fault
    return [True] * len(items), None


def _item(entry: Entry) -> dict[str, Any]:
    """In the format that the Scrapy scheduler reads."""
    item: dict[str, Any] = {"url": entry.sighting.address}
    if (detail := entry.detail).content_type == UNKNOWN_BODY:
        item["method"] = detail.method
    elif is_request(detail):
        item |= {"method": detail.method, "body_base64": b64encode(detail.body).decode()}
        if detail.content_type:
            item["headers"] = {"Content-Type": [detail.content_type]}
    return item


def _key(entry: Entry) -> bytes:
    """What a crawler with the collection's rules will look for in the queue's seen-set."""
    detail, canonical = entry.detail, entry.rules.canonical(entry.sighting.address)
    return request_key(detail.method, canonical, detail.body, detail.content_type)
