"""Imports the files that appear in a folder: each once, and only when it is whole."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job, lock_collection
from dedupsite.catalog.models import Collection, TakenFile, Upload
from dedupsite.catalog.scheduled.folders import folder_named, ready_folder
from dedupsite.catalog.scheduled.writing import (
    is_inside_a_line,
    longest_rest,
    looks_finished,
    must_rest,
)
from dedupsite.catalog.uploads.accept import queue_import, stored_upload
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.execution import Postponed, wait_for
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import STOPPED
from dedupsite.jobs.schedules.registry import Result
from filters.batches import batched
from filters.messages import Message
from filters.urls.fingerprints import fingerprint_of_fields

FILES_A_RUN = 1000
_STAMPS_A_QUERY = 2000
_BYTES_A_READ = 2**20
_UNFINISHED_ENDINGS = (".part", ".partial", ".tmp", ".crdownload", ".filepart", ".open", "~")


def create_inbox(folder: str) -> Result:
    """A failure is only a warning: the folder may be on a disk that only the workers have."""
    try:
        return Result(Message("Put the files to import into {path}.", path=ready_folder(folder)))
    except OSError as error:
        path, cause = folder_named(folder) or folder, error.strerror
        failure = Message("The inbox {path} could not be created: {cause}", path=path, cause=cause)
        return Result(failure, problem=True)


def import_new(lease: Lease, collection_id: int, folder: str) -> list[Result]:
    """A file is taken if it stays the same for a while, and it looks finished."""
    collection, state = live_collection_for_job(collection_id), lease.job.position["chore"]
    if "taken" not in state:
        try:
            _take_settled(lease, collection, ready_folder(folder))
        except OSError as error:
            return [_not_imported(folder, error.strerror)]
    uploads = Upload.objects.filter(pk__in=state["uploads"]).select_related("job").order_by("pk")
    for upload in uploads.reverse():
        if upload.job:
            wait_for(lease, upload.job)
    finished = [upload for upload in uploads if upload.finished_at]
    earlier = _still_not_imported(collection, folder, state["uploads"])
    failures = state["failures"] + [
        (upload.name, upload.job.message or "cancelled")
        for upload in [*uploads, *earlier]
        if upload.job and not upload.finished_at
    ]
    new = sum(upload.new for upload in finished)
    said = [Message("Files imported: {files}. New records: {new}.", files=len(finished), new=new)]
    if state["left"]:
        said.append(Message("Files left for the next run: {files}.", files=state["left"]))
    return [*map(Result, said), *(_not_imported(*failure) for failure in failures[:20])]


def _still_not_imported(collection: Collection, folder: str, own: list[int]) -> list[Upload]:
    """Return the stopped imports of earlier runs whose files are still in the inbox.

    A file is taken only once, so without these the next run would look like a success. One counts
    until it is imported, replaced, removed or dismissed.
    """
    taken = collection.uploads.filter(user=None, withdrawing=False)
    stopped = taken.filter(job__state__in=STOPPED, job__dismissed=False).exclude(pk__in=own)
    if not (uploads := list(stopped.select_related("job").order_by("pk"))):
        return []
    path = ready_folder(folder)
    present = {_name_of(file, path)[-255:] for file, _ in _files(path)}
    return [
        upload
        for upload in uploads
        if upload.name in present and not taken.filter(name=upload.name, pk__gt=upload.pk).exists()
    ]


def _name_of(path: Path, folder: Path) -> str:
    return os.fsencode(path.relative_to(folder)).decode(errors="replace")


def _not_imported(name: str, cause: object) -> Result:
    return Result(Message("{name} was not imported: {cause}", name=name, cause=cause), problem=True)


def _take_settled(lease: Lease, collection: Collection, folder: Path) -> None:
    state = lease.job.position["chore"]
    if "seen" not in state:
        seen = [stamp.hex() for _, stamp in _untaken(collection, folder)][:FILES_A_RUN]
        with lease.step():
            state.update(seen=seen, since=time.time(), uploads=[], failures=[])
    waited, untaken = time.time() - state["since"], _untaken(collection, folder)
    unchanged = (path for path, stamp in untaken if stamp.hex() in state["seen"])
    if state["seen"] and (
        0 <= waited < settings.INBOX_SETTLE_SECONDS
        or (0 <= waited < longest_rest() and any(map(_must_rest, unchanged)))
    ):
        raise Postponed(gettext_noop("Making sure that the new files are whole."))
    left, failures = 0, []
    for path, stamp in untaken:
        name = _name_of(path, folder)
        try:
            left += not (
                stamp.hex() in state["seen"] and _take(lease, collection, path, name, stamp)
            )
        except OSError as error:
            failures.append((name, error.strerror))
    with lease.step():
        state.update(taken=True, seen=[], left=left, failures=failures[:20])


def _must_rest(path: Path) -> bool:
    with suppress(OSError), _opened(path) as file:  # Taking it reports the error.
        return must_rest(file)
    return False


def _opened(path: Path) -> IO[bytes]:
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def _untaken(collection: Collection, folder: Path) -> list[tuple[Path, bytes]]:
    """Return each new or changed file with its stamp, the oldest first."""
    found = sorted(_files(folder), key=lambda file: (file[1].st_mtime_ns, file[0]))
    stamps = {_stamp(path, status): path for path, status in found}
    taken = TakenFile.objects.filter(collection=collection)
    for some in batched(list(stamps), _STAMPS_A_QUERY):
        for stamp in taken.filter(digest__in=some).values_list("digest", flat=True):
            del stamps[stamp]
    return [(path, stamp) for stamp, path in stamps.items()]


def _files(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Links are passed over, since they could lead to any file that the worker can read."""
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name.lower().endswith(_UNFINISHED_ENDINGS):
            continue
        try:
            status = path.lstat()
        except FileNotFoundError:
            continue
        if stat.S_ISDIR(status.st_mode):
            yield from _files(path)
        elif stat.S_ISREG(status.st_mode) and status.st_size:
            yield path, status


def _key(path: Path, version: bytes) -> bytes:
    # Relative, so that moving the root to another place imports nothing again.
    name = os.fsencode(path.relative_to(Path(settings.FILES_ROOT).resolve()))
    return fingerprint_of_fields([name, version])


def _stamp(path: Path, status: os.stat_result) -> bytes:
    return _key(path, b"%d %d" % (status.st_size, status.st_mtime_ns))


def _take(lease: Lease, collection: Collection, path: Path, name: str, stamp: bytes) -> bool:
    """Queue the file's import, unless it was only touched. Returns False if it is not whole yet."""
    state = lease.job.position["chore"]
    with _opened(path) as file:
        if _stamp(path, status := os.fstat(file.fileno())) != stamp or not looks_finished(file):
            return False
        if status.st_size > settings.MAX_UPLOAD_BYTES:
            raise OSError(
                0, gettext_noop("it is over the upload limit (DEDUPSITE_MAX_UPLOAD_BYTES)")
            )
        content = _key(path, _digest(file, status.st_size))
        source = File(file)
        source.size = status.st_size
        with stored_upload(collection, source, name) as upload:
            if _stamp(path, os.fstat(file.fileno())) != stamp:
                return False
            _remove_cut_copy(collection, path, name, file)
            with lease.step():
                lock_collection(collection.pk)
                if TakenFile.objects.get_or_create(collection=collection, digest=content)[1]:
                    upload.save()
                    queue_import(upload)
                    state["uploads"].append(upload.pk)
                TakenFile.objects.get_or_create(collection=collection, digest=stamp)
    return True


def _remove_cut_copy(collection: Collection, path: Path, name: str, file: IO[bytes]) -> None:
    """If the file has grown from the middle of a line, its last import ended in half a record."""
    earlier = collection.uploads.filter(name=name[-255:], withdrawing=False).order_by("pk").last()
    if earlier is None or not is_inside_a_line(file, earlier.size):
        return
    content = _key(path, _digest(file, earlier.size))
    if TakenFile.objects.filter(collection=collection, digest=content).exists():
        start_withdrawal(earlier, replaced=True)


def _digest(file: IO[bytes], size: int) -> bytes:
    """That of the file's first bytes."""
    digest = hashlib.blake2b()
    for start in range(0, size, _BYTES_A_READ):
        digest.update(os.pread(file.fileno(), min(_BYTES_A_READ, size - start), start))
    return digest.digest()
