"""The import job: from an upload's file to committed rows, a batch at a time."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from django.db import connections
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from dedupsite.catalog import signals
from dedupsite.catalog.collections import lock_collection, take_turn
from dedupsite.catalog.models import Record, Upload
from dedupsite.catalog.records.documents import Packed, pack_documents
from dedupsite.catalog.records.responses import PackedResponse, pack_responses
from dedupsite.catalog.records.write import count_batch, hosts_of, write_documents, write_records
from dedupsite.catalog.uploads.capture_parts import WorkerHelpers, free_workers
from dedupsite.catalog.uploads.saved_pairs import restore_saved_pairs
from dedupsite.db.transactions import pipelined, short_transaction
from dedupsite.dedup.keys import KeyedBatch, key_batch
from dedupsite.jobs.execution import JobFailed, Postponed, wait_for
from dedupsite.jobs.lease import Lease
from dedupsite.readers import InputError, Reading, ReadOptions, read_batches
from filters.messages import as_stored

# An upgrade between two attempts can do this. Skipping by count would then lose or repeat records.
_READS_DIFFERENTLY = gettext_noop(
    "the file reads differently than when its import began; import it afresh"
)
_BATCHES_AHEAD_WITH_HELPERS = 3  # A small file's batches all come at its end.


class _Parsed(NamedTuple):
    keyed: KeyedBatch
    hosts: list[str]
    documents: dict[int, Packed]
    responses: dict[int, PackedResponse]
    bytes_read: int
    reading: dict[str, Any]


class _ReadAhead:
    """Gives the same batches, and can parse the next in a thread while the database is at work."""

    def __init__(self, batches: Iterator[_Parsed], pool: ThreadPoolExecutor) -> None:
        self._batches, self._pool = batches, pool
        self._coming = deque[Future[_Parsed | None]]()

    def start_next(self, count: int = 1) -> None:
        """Call it once Python has nothing else to do: two threads only slow each other."""
        while len(self._coming) < count:
            self._coming.append(self._pool.submit(next, self._batches, None))

    def take(self) -> _Parsed | None:
        return self._coming.popleft().result() if self._coming else next(self._batches, None)


@contextmanager
def _thread() -> Iterator[ThreadPoolExecutor]:
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool
        finally:
            pool.submit(connections.close_all)  # It may have asked for helpers.


def import_upload(lease: Lease, upload_id: int) -> None:
    """Store every record of the upload exactly once, however often the job is interrupted."""
    with short_transaction():
        uploads = Upload.objects.select_related("collection__keyspace")
        upload = uploads.filter(pk=upload_id, job=lease.job).first()
        if upload is None:
            raise JobFailed(gettext_noop("the upload was removed, or read again"))
        take_turn(upload.collection_id)  # Before a large file is opened in vain.
    _wait_for_earlier(lease, upload)
    lease.job.position.pop("misread", None)
    row, reading, last = Upload.objects.filter(pk=upload_id), Reading(), _last_stored(upload)
    try:
        # A plain list that has lost its end would read as a whole one.
        if upload.file.size < upload.size:
            raise JobFailed(gettext_noop("the stored file has lost its end; upload it again"))
        with upload.file.open("rb") as file, free_workers(lease) as helpers, _thread() as pool:
            batches = _ReadAhead(_parse(file, upload, reading, last, helpers), pool)
            while parsed := batches.take():
                if helpers and helpers.are_at_work:  # Or they would be idle during the step.
                    batches.start_next(_BATCHES_AHEAD_WITH_HELPERS)
                _wait_for_earlier(lease, upload)
                with lease.step() as job:
                    _store_batch(upload, parsed, batches)
                    job.done, job.total = parsed.bytes_read, upload.size
    except InputError as error:
        lease.update(position={"misread": True})
        raise JobFailed(str(error)) from None
    except FileNotFoundError:
        raise JobFailed(
            gettext_noop("this worker cannot find the uploaded file in the file storage")
        ) from None
    restore_saved_pairs(lease, upload)
    with lease.step():
        collection = lock_collection(upload.collection_id).collection
        row.update(finished_at=Now(), reading=_stored_form(reading))
        signals.records_added.send(Upload, collection=collection)


def _store_batch(upload: Upload, parsed: _Parsed, batches: _ReadAhead) -> None:
    keyed, hosts, documents, responses, _, reading = parsed
    lock = take_turn(upload.collection_id)
    if lock.collection.keyspace_id != upload.collection.keyspace_id:
        raise Postponed(gettext_noop("Going on under the collection's new rules."))
    with pipelined():
        new = write_records(lock, upload, keyed, hosts, responses)
        batches.start_next()
    if documents:
        write_documents(lock, keyed, hosts, documents)
    count_batch(lock, upload, keyed, len(new), len(documents), reading=reading)


def _wait_for_earlier(lease: Lease, upload: Upload) -> None:
    """The job's `after` is not enough: that one may be cancelled, or an earlier one resumed."""
    if earlier := upload.collection.uploads.jobs().filter(pk__lt=lease.job.pk).last():
        wait_for(lease, earlier, gettext_noop("Waiting for an earlier upload to the collection."))


def _last_stored(upload: Upload) -> tuple[int, str] | None:
    span = upload.spans.order_by("last_place").last()
    record = Record.objects.filter(
        collection=upload.collection_id, place=span.last_place if span else 0
    )
    return record.values_list("line", "text").first()


def _parse(
    file: IO[bytes],
    upload: Upload,
    reading: Reading,
    last: tuple[int, str] | None,
    helpers: WorkerHelpers | None,
) -> Iterator[_Parsed]:
    """Go on after the records that are stored, the `last` of which must be met again."""
    skip = upload.records
    wanted = {"responses": True, "link_lists": True}
    options = ReadOptions(**upload.options)
    for batch in read_batches(file, options, reading, name=upload.name, helpers=helpers, **wanted):
        if 0 < skip <= len(batch) and (batch.lines[skip - 1], batch.texts[skip - 1]) != last:
            raise JobFailed(_READS_DIFFERENTLY)
        if skip < len(batch):
            rest = batch.after(skip) if skip else batch
            keyed = key_batch(rest, upload.collection.rules, upload.base)
            packed = pack_documents(keyed), pack_responses(keyed)
            yield _Parsed(keyed, hosts_of(keyed), *packed, file.tell(), _stored_form(reading))
        skip = max(0, skip - len(batch))
    if skip:
        raise JobFailed(_READS_DIFFERENTLY)


def _stored_form(reading: Reading) -> dict[str, Any]:
    return vars(reading) | {
        "columns": [*reading.columns],
        "sample": [],
        "warnings": as_stored(reading.warnings),
    }
