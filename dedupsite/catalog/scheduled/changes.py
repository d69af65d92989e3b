"""Writes to a folder what each new upload has changed."""

import json
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job
from dedupsite.catalog.exports.change_lists import BY_SITE, ChangeTable
from dedupsite.catalog.exports.comparisons import PatternFailed, compared_in_job
from dedupsite.catalog.exports.readiness import wait_until_ready
from dedupsite.catalog.models import TakenFile, Upload
from dedupsite.catalog.records.stream import ExportFailed
from dedupsite.catalog.scheduled.export import not_exported, refusal_to_overwrite, write_to_folder
from dedupsite.dedup.scope import Scope
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.schedules.registry import Result
from filters.messages import Message, as_stored, from_stored
from filters.urls.fingerprints import fingerprint_of_fields
from similarity.changes.kinds import UNCHANGED


def export_changes(
    lease: Lease, collection_id: int, folder: str, format: str, scope: dict[str, Any] | None = None
) -> list[Result]:
    """Compare each upload since the last run, or at first the latest, with the one before it."""
    collection, state = live_collection_for_job(collection_id), lease.job.position["chore"]
    if refusal := refusal_to_overwrite(lease, "changes", folder):
        return [refusal]
    wait_until_ready(lease, collection, None, decided=False)
    whole = collection.uploads.filter(day=None, finished_at__isnull=False).order_by("pk")
    pairs, taken = list(pairwise(whole)), TakenFile.objects.filter(collection=collection)

    def mark(upload: Upload) -> bytes:
        numbers = (lease.job.arguments["schedule_id"], upload.pk)
        return fingerprint_of_fields([b"changes", b"%d %d" % numbers])

    done = (
        n for n in reversed(range(len(pairs))) if taken.filter(digest=mark(pairs[n][1])).exists()
    )
    problems: list[Result] = []
    for old, new in pairs[next(done, len(pairs) - 2) + 1 :]:
        try:
            results = _export_pair(lease, old, new, folder, format, Scope.of(scope or {}))
        except PatternFailed as error:
            problems.append(not_exported(folder, error))
            break
        except ExportFailed as error:  # No later run could do better.
            results = [not_exported(folder, error)]
        else:
            if problems := [result for result in results if result.problem]:
                break
        with lease.step():
            TakenFile.objects.get_or_create(collection=collection, digest=mark(new))
            state.setdefault("said", []).extend([as_stored(r.message), r.problem] for r in results)
    said = [Result(from_stored(message), problem) for message, problem in state.get("said", ())]
    return said + problems or [Result(gettext_noop("There is no new upload to compare."))]


def _export_pair(
    lease: Lease, old: Upload, new: Upload, folder: str, format_name: str, scope: Scope
) -> list[Result]:
    """Site-wide changes are written first, so whoever finds the rows can find those too."""
    found, beside = compared_in_job(lease, old, new), []
    if site_changes := [change._asdict() for change in found.site_changes(scope)]:
        table = ChangeTable(new.collection, new, "site-changes", changes=site_changes, by=BY_SITE)
        result = write_to_folder(lease, table, folder, format_name, f"-site-changes-{new.pk}")
        if result.problem:
            return [result]
        number = f"{len(site_changes):,}"
        beside = [Result(Message("Site-wide changes: {number}.", number=number)), result]
    changes = (json.loads(line) for change, line in found.lines(scope, True) if change != UNCHANGED)
    table = ChangeTable(new.collection, new, "changes", changes=changes)
    return [write_to_folder(lease, table, folder, format_name, f"-changes-{new.pk}"), *beside]
