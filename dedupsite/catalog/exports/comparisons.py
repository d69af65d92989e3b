"""Compares two uploads in a job, and reads its lists back."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.exports.readiness import Outdated, unchanged, wait_until_ready
from dedupsite.catalog.exports.tables import Table
from dedupsite.catalog.models import ChangeList, Comparison, Upload
from dedupsite.catalog.records.documents import compressed, decompressed
from dedupsite.catalog.records.stream import CHANGED, ExportFailed, stored_batches
from dedupsite.db.transactions import short_transaction
from dedupsite.dedup import compare
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.dedup.scope import Scope
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.execution import JobFailed, Postponed
from dedupsite.jobs.lease import Lease
from dedupsite.printable import printable_urls
from filters.batches import batched
from filters.messages import Message
from similarity.changes.ignored_text import IgnoredText
from similarity.changes.kinds import CHANGES

KIND = gettext_noop("compare")
MOST_RECORDS = 5_000_000  # In both together, since it is done in memory.
_CHARACTERS_A_LIST, _LISTS_A_STEP = 200_000, 10
_COLUMNS = ["url", "change", "to", "method", "note", "diff"]


def compare_uploads(
    old_id: int,
    new_id: int,
    progress: Callable[[int, int], None] | None = None,
    ignored: Iterable[str] = (),
) -> compare.Comparison:
    """Raises ExportFailed unless both are whole, and stay so while they are read."""
    old, new = checked_pair(old_id, new_id)
    total, rules = old.records + new.records, new.collection.rules

    def side(upload: Upload, before: int) -> Iterator[Outcomes]:
        report = (lambda done: progress(before + done, total)) if progress else None
        return Run(rules).in_memory(stored_batches(new.collection, upload, False, True, report))

    with unchanged(new.collection):
        return compare.Comparison(side(old, 0), side(new, old.records), rules, IgnoredText(ignored))


def checked_pair(old_id: int, new_id: int) -> tuple[Upload, Upload]:
    found = Upload.objects.live().select_related("collection").in_bulk([old_id, new_id])
    if found.keys() != {old_id, new_id}:
        raise ExportFailed(gettext_noop("the upload was removed"))
    _check(found[old_id], found[new_id])
    return found[old_id], found[new_id]


def _check(old: Upload, new: Upload) -> None:
    for upload in (old, new):
        if not upload.finished_at:  # All that it lacks would seem added, or gone.
            raise ExportFailed(Message("{name} has not been imported whole", name=upload.name))
    if old.records + new.records > MOST_RECORDS:
        raise ExportFailed(
            Message("together they have more than {most} records", most=f"{MOST_RECORDS:,}")
        )


def start_comparison(old: Upload, new: Upload) -> Comparison:
    """Return the one that exists, if nothing has changed since. Raises ExportFailed."""
    _check(old, new)
    with short_transaction():
        lock_collection(new.collection_id)
        same = Comparison.objects.filter(old=old, new=new)
        if (known := same.first()) and is_current(known) and not _has_stopped(known):
            return known
        delete_comparisons(same)
        comparison = Comparison.objects.create(old=old, new=new, state=state_of(old, new))
        comparison.job = enqueue(
            KIND, f"{old.name} → {new.name}"[:255], {"comparison_id": comparison.pk}
        )
        comparison.save(update_fields=["job"])
    return comparison


def is_current(comparison: Comparison) -> bool:
    return comparison.state == state_of(comparison.old, comparison.new)


def state_of(old: Upload, new: Upload) -> str:
    return f"{new.collection.keyspace_id} {old.records} {new.records}"


def _has_stopped(comparison: Comparison) -> bool:
    return comparison.counts is None and not (comparison.job and comparison.job.unfinished)


def comparisons_of(uploads: Iterable[Upload]) -> QuerySet[Comparison]:
    return Comparison.objects.filter(Q(old__in=uploads) | Q(new__in=uploads))


def delete_comparisons(comparisons: QuerySet[Comparison]) -> None:
    for comparison in comparisons.select_related("job"):
        if comparison.job:
            cancel(comparison.job)
        comparison.delete()


def compared_in_job(lease: Lease, old: Upload, new: Upload) -> compare.Comparison:
    """It waits for the work ahead of it, and starts again if the collection changes."""
    if old.lacks_responses or new.lacks_responses:  # The analysis fills them in.
        wait_until_ready(lease, new.collection, None)
    try:
        return compare_uploads(old.pk, new.pk, lease.report)
    except Outdated:
        raise Postponed(gettext_noop("The collection has changed, so it starts again.")) from None


def write_comparison(lease: Lease, comparison_id: int) -> None:
    """The counts come in one last step, so a part of a list is never shown."""
    waiting = Comparison.objects.filter(pk=comparison_id, counts__isnull=True)
    if (comparison := waiting.first()) is None:
        return
    try:
        lines = compared_in_job(lease, comparison.old, comparison.new).lines(Scope(), True)
    except ExportFailed as error:
        raise JobFailed(str(error)) from None
    counts = Counter(dict.fromkeys(CHANGES, 0))
    with lease.step(advances=False):
        comparison.lists.all().delete()
    for some in batched(_lists(comparison, lines, counts), _LISTS_A_STEP):
        with lease.step(advances=False):
            ChangeList.objects.bulk_create(some)
    with lease.step():
        waiting.update(counts=counts)


def _lists(
    comparison: Comparison, lines: Iterable[tuple[str, str]], counts: Counter[str]
) -> Iterator[ChangeList]:
    held, sizes = defaultdict[str, list[str]](list), dict.fromkeys(CHANGES, 0)

    def closed(change: str) -> ChangeList:
        counts[change] += len(own := held.pop(change))
        sizes[change], packed = 0, compressed("".join(own))
        return ChangeList(comparison=comparison, change=change, last=counts[change], lines=packed)

    for change, line in lines:
        held[change].append(line)
        sizes[change] += len(line)
        if sizes[change] > _CHARACTERS_A_LIST:
            yield closed(change)
    yield from map(closed, list(held))


def changes_after(comparison: Comparison, change: str, rank: int) -> Iterator[dict[str, Any]]:
    """Yield the URLs of one change, but for the first `rank`."""
    assert comparison.counts
    while rank < comparison.counts[change]:
        part = comparison.lists.filter(change=change, last__gt=rank).order_by("last").first()
        if part is None:
            raise ExportFailed(CHANGED)
        lines = decompressed(part.lines).split("\n")[:-1]
        yield from map(json.loads, islice(lines, len(lines) - (part.last - rank), None))
        rank = part.last


@dataclass
class ChangeTable(Table):
    """For the writers of exports. It can be gone through once."""

    changes: Iterable[dict[str, Any]] = ()
    decided = False

    @property
    def length(self) -> int:
        return 0  # The writer notices if it has too many.

    @property
    def header(self) -> list[str]:
        return _COLUMNS

    def rows(self) -> Iterator[list[Any]]:
        for row in self.changes:
            cells = row | {"diff": "\n".join(row.get("diff", ()))}
            yield [cells.get(name) for name in _COLUMNS]

    def objects(self) -> Iterator[dict[str, Any]]:
        return iter(self.changes)

    def lines(self) -> Iterator[str]:
        for row in self.changes:
            urls = (printable_urls(row[name]) for name in ("url", "to") if name in row)
            yield "\t".join([row["change"], *urls]) + "\n"
