"""Writes a collection's clean list to a folder."""

import os
from glob import escape
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job
from dedupsite.catalog.export_kinds import WrongFormat, format_for
from dedupsite.catalog.exports.downloads import write_when_ready
from dedupsite.catalog.exports.readiness import partial_uploads, unjudged_sites
from dedupsite.catalog.exports.tables import Table, table_of
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.catalog.scheduled.export_files import ending_of, file_name, owner_of_file, rivals_of
from dedupsite.catalog.scheduled.folders import folder_named, ready_folder
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Schedule
from dedupsite.jobs.schedules.registry import Result
from dedupsite.jobs.schedules.runs import results_of
from dedupsite.language.wording import translate
from dedupsite.writers.beside import FilesBeside
from filters.messages import Message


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
    if refusal := refusal_to_overwrite(lease, "export", folder):
        return [refusal]
    has_records = table.collection.uploads.exclude(new=0, duplicate=0, rejected=0).exists()
    if not has_records and any(result.problem for result in results_of(lease.job)):
        return [not_exported(folder, gettext_noop("nothing has been imported"))]
    results = [write_to_folder(lease, table, folder, format_for(what, format), ending_of(what))]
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
    name = file_name(table.collection, ending, format_name)
    try:
        _write(lease, table, format_name, ready_folder(folder) / name)
    except (ExportFailed, OSError) as error:
        return not_exported(folder, error.strerror if isinstance(error, OSError) else error)
    return Result(Message("Exported to {path}.", path=f"{folder.rstrip('/')}/{name}"))


def refusal_to_overwrite(lease: Lease, task: str, folder: str) -> Result | None:
    """The form refuses such a schedule, but an older version or a renaming may have made one."""
    owner = owner_of_file(lease.job, task)
    return not_exported(folder, _same_file(owner)) if owner else None


def _same_file(other: Schedule) -> Message:
    return Message(
        "the schedule “{name}” writes another list to the same file; choose another folder",
        name=other.name,
    )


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


def check_export(schedule: Schedule) -> None:
    options = schedule.chores["export"]
    try:
        format_for(options.get("what", "kept"), options["format"])
    except WrongFormat as error:
        raise ValidationError(capfirst(translate(error))) from None
    _check_target(schedule, "export")


def check_changes(schedule: Schedule) -> None:
    _check_target(schedule, "changes")


def _check_target(schedule: Schedule, task: str) -> None:
    if "import" in schedule.chores:
        inbox, target = (folder_named(schedule.chores[name]["folder"]) for name in ("import", task))
        if inbox and target and target.is_relative_to(inbox):
            raise ValidationError(_("The export would land in the inbox, and be imported again."))
    if schedule.enabled and (rivals := rivals_of(schedule, task)):
        raise ValidationError({f"{task}-folder": capfirst(translate(_same_file(rivals[0])))})
