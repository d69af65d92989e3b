"""Puts a collection's clean list, or an upload's part of it, into a request queue."""

from base64 import b64encode
from queue import Full
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job
from dedupsite.catalog.exports.readiness import unjudged_sites, wait_until_ready
from dedupsite.catalog.models import Collection, TakenFile, Upload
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
from dedupsite.jobs.models import CrawlQueue, Job, State
from dedupsite.jobs.queue_errors import explained
from dedupsite.jobs.schedules.registry import Result
from dedupsite.readers.batch import UNKNOWN_BODY
from filters.messages import Message
from filters.requests import request_key
from filters.urls.fingerprints import fingerprint_of_fields

KIND = gettext_noop("send to queue")


class _QueueField(forms.TypedChoiceField):
    """It starts empty, so that no queue stands in for one that was deleted."""

    def __init__(self) -> None:
        super().__init__(
            label=_("Queue"), choices=lambda: [("", "—"), *_queues().items()], coerce=int
        )

    @staticmethod
    def shown(queue: int) -> object:
        return _queues().get(queue, _("the queue is no longer registered"))


def _queues() -> dict[int, str]:
    return {queue.pk: str(queue) for queue in CrawlQueue.objects.order_by("name", "pk")}


def send_fields() -> dict[str, forms.Field]:
    which = [
        ("unseen", _("Only those that the queue has not seen")),
        ("all", _("All of them, even if sent before")),
    ]
    return {
        "queue": _QueueField(),
        "which": forms.ChoiceField(label=_("Which URLs"), choices=which, initial="unseen"),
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
        failure = Message("Not all was sent to the queue: {cause}", cause=explained(error))
        return [*map(Result, _counts(state) if state else ()), Result(failure, problem=True)]
    said = _counts(state) + [NOTHING_IN_SCOPE] * bool(scope and not state.get("matched"))
    return list(map(Result, said))


def results(job: Job) -> list[str]:
    return _counts(job.position) if job.position or job.state == State.DONE else []


def _counts(state: dict[str, int]) -> list[str]:
    sent = state.get("sent", 0)
    said: list[str] = [Message("URLs sent to the queue: {sent}.", sent=sent)]
    if (seen := state.get("matched", 0) - sent) > 0:
        said.append(Message("Left out, because the queue has seen them: {seen}.", seen=seen))
    return said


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
    full = Message("the request queue “{name}” is full", name=registered.name)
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
            if registered.on_kafka:
                answers, fault = _put_to_kafka(queue, kept, which, collection, queue_id)
            else:
                answers, fault = _put(queue, kept, which)
            if fault:
                entries = [entry for entry in entries if entry.place < kept[len(answers)].place]
            with lease.step(advances=bool(entries)) as job:
                state["place"] = entries[-1].place if entries else state.get("place", 0)
                state["sent"] = state.get("sent", 0) + sum(answers)
                state["matched"] = state.get("matched", 0) + len(answers)
                state["read"] = state.get("read", 0) + len(entries)
                job.done, job.total = state["read"], total
                job.obstacle = full if isinstance(fault, Full) else ""
            if isinstance(fault, Full):
                raise Postponed(gettext_noop("Waiting for room in the queue."))
            if fault:
                raise fault


def _put(queue: Queue, entries: list[Entry], which: str) -> tuple[list[bool], Exception | None]:
    items = [_item(entry) for entry in entries]
    keys = [_key(entry) for entry in entries]
    try:
        if which == "unseen":
            return queue.put_many_if_unseen(items, keys, block=False), None
        queue.put_many(items, block=False, keys=keys)
    except (Full, QueueError) as fault:
        return vars(fault)["answers"], fault
    return [True] * len(items), None


def _put_to_kafka(
    queue: Queue, entries: list[Entry], which: str, collection: Collection, queue_id: int
) -> tuple[list[bool], Exception | None]:
    """Kafka has no seen-set, so the collection notes what it has sent there."""
    marks = [fingerprint_of_fields([b"sent to %d" % queue_id, _key(entry)]) for entry in entries]
    noted = TakenFile.objects.filter(collection=collection, digest__in=marks)
    seen = set(noted.values_list("digest", flat=True)) if which == "unseen" else set()
    new = [index for index, mark in enumerate(marks) if mark not in seen]
    done, fault = len(entries), None
    try:
        queue.put_many([_item(entries[index]) for index in new], block=False)
    except QueueError as error:
        done, fault = new[len(vars(error)["answers"])], error
    rows = [TakenFile(collection=collection, digest=marks[index]) for index in new if index < done]
    TakenFile.objects.bulk_create(rows, ignore_conflicts=True)
    return [mark not in seen for mark in marks[:done]], fault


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
