"""Which file a schedule exports to, and which other schedules would overwrite it."""

from pathlib import Path

from dedupsite.catalog.export_kinds import WrongFormat, format_for
from dedupsite.catalog.models import Collection
from dedupsite.catalog.scheduled.folders import folder_named
from dedupsite.jobs.models import Job, Schedule
from dedupsite.writers import FORMATS

_MOST_NAME_BYTES = 180


def file_name(collection: Collection, ending: str, format_name: str) -> str:
    stem = collection.name
    if len(stem.encode()) > _MOST_NAME_BYTES:
        stem = f"{stem[:40]}-{collection.pk}"
    return f"{stem}{ending}.{FORMATS[format_name].extension}"


def ending_of(what: str) -> str:
    return "" if what == "kept" else f"-{what}"


def rivals_of(schedule: Schedule, task: str) -> list[Schedule]:
    """Return the enabled schedules that write something else to its file, the oldest first."""
    path = _path(schedule, task)
    return [
        other
        for other in Schedule.objects.filter(enabled=True).exclude(pk=schedule.pk).order_by("pk")
        if path
        and task in other.chores
        and _content(other, task) != _content(schedule, task)
        and _path(other, task) == path
    ]


def owner_of_file(run: Job, task: str) -> Schedule | None:
    """Return the schedule to which this run must leave the file: the oldest that is enabled."""
    if not (own := Schedule.objects.filter(pk=run.arguments["schedule_id"]).first()):
        return None
    own.collection_id, own.chores = run.arguments["collection_id"], run.arguments["chores"]
    return next(
        (each for each in rivals_of(own, task) if each.pk < own.pk or not own.enabled), None
    )


def _content(schedule: Schedule, task: str) -> tuple[object, ...]:
    options = schedule.chores[task]
    chosen = (options.get(name) or None for name in ("what", "format", "scope"))
    return schedule.collection_id, *chosen


def _path(schedule: Schedule, task: str) -> Path | None:
    """For the changes, it stands for all their files, whose names add an upload's number."""
    options = schedule.chores[task]
    collection = Collection.objects.live().filter(pk=schedule.collection_id or 0).first()
    if not (collection and (folder := folder_named(options["folder"]))):
        return None
    if task == "changes":
        return folder / file_name(collection, "-changes", options["format"])
    what = options.get("what", "kept")
    try:
        return folder / file_name(collection, ending_of(what), format_for(what, options["format"]))
    except WrongFormat:  # It writes nothing.
        return None
