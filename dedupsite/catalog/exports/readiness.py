"""Says whether a list would be whole: no job is still adding to it, or deciding what it keeps."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_noop

from dedupsite.catalog import signals
from dedupsite.catalog.models import Collection, Duplicate, Keyspace, Upload
from dedupsite.catalog.records.stream import CHANGED, ExportFailed
from dedupsite.jobs.execution import JobFailed, wait_for
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from filters.messages import Message

_UNTIL = {
    "import": gettext_noop("the list is not complete until the import has finished"),
    "withdraw upload": gettext_noop("the list is not complete until the upload has been removed"),
    "analyze": gettext_noop("the list is not complete until its pages have been judged"),
    "cluster": gettext_noop("the list is not complete until the clustering has finished"),
}
_UNTIL_DECIDED = gettext_noop("the list is not complete until the decisions have been applied")


class NotReady(ExportFailed):
    """Nothing was written, because this job is unfinished."""

    def __init__(self, job: Job) -> None:
        super().__init__(_UNTIL.get(job.kind, _UNTIL_DECIDED))
        self.job = job


class Outdated(ExportFailed):
    """What was written mixes two states of the collection."""


def job_ahead(
    collection: Collection, upload: Upload | None, decided: bool, asked_at: datetime | None = None
) -> Job | None:
    """Return a job that must end before the collection's list, or the upload's, is whole.

    A list that is `decided` depends on the analysis and on decisions. URLs that the API gets after
    `asked_at` do not hold it up, or a busy crawler would for ever. Raises ExportFailed if the
    analysis has stopped since then.
    """
    uploads = collection.uploads.all()
    # Removing any upload can turn this one's duplicates into new URLs.
    own = uploads.filter(Q(pk=upload.pk) | Q(withdrawing=True)) if upload else uploads
    if (job := own.jobs().first()) or not decided:
        return job
    asking = {"collection": collection, "asked_at": asked_at or timezone.now()}
    answers: list[tuple[Any, Any]] = signals.deciding_job_asked.send(Upload, **asking)
    return next((answer for _, answer in answers if answer), None)


def wait_until_ready(
    lease: Lease, collection: Collection, upload: Upload | None, decided: bool = True
) -> None:
    """For a job that hands a list over. It starts again when the job ahead has ended."""
    try:
        while job := job_ahead(collection, upload, decided, lease.job.created_at):
            wait_for(lease, job, str(NotReady(job)))
    except ExportFailed as error:
        raise JobFailed(error.args[0]) from None


def partial_uploads(collection: Collection, upload: Upload | None) -> list[Upload]:
    """Return the uploads that stopped midway, so that the list lacks the rest of their files.

    An upload's own list also lacks the URLs that it repeats from such a one.
    """
    partial = list(collection.uploads.partial().order_by("pk"))
    if upload is None:
        return partial
    own = collection.uploads.filter(pk=upload.pk, finished_at=None)
    return [*own, *(other for other in partial if other != upload and _repeats(upload, other))]


def _repeats(upload: Upload, other: Upload) -> bool:
    duplicates = Duplicate.objects.filter(keyspace=upload.collection.keyspace_id)
    return any(
        part.exists()
        for span in other.spans.values_list("first_place", "last_place")
        for part in upload.narrowed(duplicates.filter(first_place__range=span))
    )


def unjudged_sites(collection: Collection) -> str:
    """Say which sites were too large to be judged, or return "" if there is none."""
    names = Keyspace.objects.filter(collection=collection).values_list("unjudged_sites", flat=True)
    if not (sites := names.first()):
        return ""
    return Message(
        "{sites} has too many fetched URLs to be judged, so its copies are on the list",
        sites=", ".join(sites),
    )


def analyzed_place(collection: Collection) -> int:
    places = Keyspace.objects.filter(collection=collection).values_list("analyzed_place", flat=True)
    return places.first() or 0


@contextmanager
def unchanged(collection: Collection, decided: bool = False) -> Iterator[None]:
    """Raise Outdated if what the block read has been removed, forgotten, resumed or decided since.

    A later upload counts only if it changes what became of an earlier URL.
    """
    uploads, decisions = _uploads_version(collection), decided and _decisions_version(collection)
    yield
    if not uploads <= _uploads_version(collection) or (
        decided and decisions != _decisions_version(collection)
    ):
        raise Outdated(CHANGED)


def _uploads_version(collection: Collection) -> set[tuple[object, ...]]:
    settled = collection.uploads.exclude(job__in=collection.uploads.jobs())
    rows = settled.values_list("pk", "withdrawing", "forgotten", "day", "finished_at")
    # A day's upload from the API finishes anew with each call.
    return {(*row, day or finished_at) for *row, day, finished_at in rows}


def _decisions_version(collection: Collection) -> list[object]:
    answers = signals.decisions_version_asked.send(Upload, collection=collection)
    judged = Keyspace.objects.filter(collection=collection).values_list("list_version", flat=True)
    return [*judged, *(version for _, version in answers)]
