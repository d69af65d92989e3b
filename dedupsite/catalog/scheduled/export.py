"""Writes a collection's clean list to a folder."""

import os
from glob import escape
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import live_collection_for_job
from dedupsite.catalog.export_kinds import WrongFormat, format_for
from dedupsite.catalog.exports.downloads import write_when_ready
from dedupsite.catalog.exports.readiness import partial_uploads, unjudged_sites
from dedupsite.catalog.exports.tables import Table, table_of
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.catalog.scheduled.folders import folder_named, ready_folder
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.schedules.registry import Result
from dedupsite.language.wording import translate
from dedupsite.writers import FORMATS
from dedupsite.writers.beside import FilesBeside
from filters.messages import Message

_MOST_NAME_BYTES = 180


def export_to_folder(
    lease: Lease,
    collection_id: int,
    folder: str,
    format: str,
    scope: dict[str, Any] | None = None,
    what: str = "kept",
) -> list[Result]:
    """Replace the file that is named after the collection. A reader never sees part of one."""
    table = table_of(live_collection_for_job(collection_id), None, what, scope)
    ending = "" if what == "kept" else f"-{what}"
    results = [write_to_folder(lease, table, folder, format_for(what, format), ending)]
    if results[0].problem:
        return results
    results += [Result(said) for said in (table.note, table.summary) if said]
    for upload in partial_uploads(table.collection, None):
        lack = Message("The list is not whole, because {name} stopped midway.", name=upload.name)
        results.append(Result(lack, problem=True))
    if table.decided and (unjudged := unjudged_sites(table.collection)):
        results.append(
            Result(Message("The list is not whole: {cause}.", cause=unjudged), problem=True)
        )
    return results


def write_to_folder(
    lease: Lease, table: Table, folder: str, format_name: str, ending: str = ""
) -> Result:
    stem = table.collection.name
    if len(stem.encode()) > _MOST_NAME_BYTES:
        stem = f"{stem[:40]}-{table.collection.pk}"
    name = f"{stem}{ending}.{FORMATS[format_name].extension}"
    try:
        _write(lease, table, format_name, ready_folder(folder) / name)
    except (ExportFailed, OSError) as error:
        return not_exported(folder, error.strerror if isinstance(error, OSError) else error)
    return Result(Message("Exported to {path}.", path=f"{folder.rstrip('/')}/{name}"))


def not_exported(folder: str, cause: object) -> Result:
    failure = Message("Nothing was exported to {folder}: {cause}", folder=folder, cause=cause)
    return Result(failure, problem=True)


def _write(lease: Lease, table: Table, format_name: str, path: Path) -> None:
    for abandoned in path.parent.glob(escape(f".{path.name}.{lease.job.pk}.") + "*.part"):
        abandoned.unlink(missing_ok=True)
    draft = path.with_name(f".{path.name}.{lease.job.pk}.{lease.job.token}.part")
    beside = FilesBeside(path)
    table.destination.name, table.destination.write_beside = path.name, beside.write
    try:
        with draft.open("xb") as file:
            write_when_ready(lease, table, format_name, file)
            file.flush()
            os.fsync(file.fileno())
        with lease.step():
            pass  # A worker that has lost the job must not put an older list over a newer one.
        with beside.in_place():
            draft.replace(path)
    finally:
        beside.discard()
        draft.unlink(missing_ok=True)


def check_export(chores: dict[str, Any]) -> None:
    try:
        format_for(chores["export"].get("what", "kept"), chores["export"]["format"])
    except WrongFormat as error:
        raise ValidationError(capfirst(translate(error))) from None
    check_apart_from_inbox(chores)


def check_apart_from_inbox(chores: dict[str, Any]) -> None:
    for writing in chores.keys() & {"export", "changes"} if "import" in chores else ():
        inbox, target = (folder_named(chores[name]["folder"]) for name in ("import", writing))
        if inbox and target and target.is_relative_to(inbox):
            raise ValidationError(_("The export would land in the inbox, and be imported again."))
