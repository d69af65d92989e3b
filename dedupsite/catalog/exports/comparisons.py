"""Compares two uploads, and stores the result in a job."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from django.db.models import Max, Min, Q, QuerySet
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.exports.change_lists import BY_PAGE, BY_SITE, BY_URL, SITE_WIDE, packed_lists
from dedupsite.catalog.exports.readiness import Outdated, unchanged, wait_until_ready
from dedupsite.catalog.models import ChangeList, Comparison, Response, Upload
from dedupsite.catalog.records.stream import ExportFailed, stored_batches
from dedupsite.db.transactions import short_transaction
from dedupsite.dedup import compare
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.dedup.scope import Scope
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.execution import JobFailed, Postponed
from dedupsite.jobs.lease import Lease
from filters.batches import batched
from filters.messages import Message, about
from filters.urls.fingerprints import fingerprint
from similarity.changes.ignored_text import BadPattern, IgnoredText
from similarity.changes.kinds import CHANGES

KIND = gettext_noop("compare")
MOST_RECORDS = 5_000_000  # In both together, since it is done in memory.
# 1 had only the lists by URL. Raise it with any change to what is stored or counts as a change.
COMPARISON_FORMAT = 2
# Beyond it, a list by page would double the time and the space, only to fold tracking away.
MAX_BARE_URLS_BY_PAGE = 100_000
_LISTS_A_STEP = 10


class PatternFailed(ExportFailed):
    """The same uploads could be compared with other text to ignore."""


def compare_uploads(
    old_id: int,
    new_id: int,
    progress: Callable[[int, int], None] | None = None,
    ignored: Iterable[str] = (),
) -> compare.Comparison:
    """`ignored` adds to the collection's text to ignore.

    Raises ExportFailed unless both have URLs, are whole, and stay so while they are read.
    """
    old, new = checked_pair(old_id, new_id)
    total, rules = old.records + new.records, new.collection.rules

    def side(upload: Upload, before: int) -> Iterator[Outcomes]:
        report = (lambda done: progress(before + done, total)) if progress else None
        return Run(rules).in_memory(stored_batches(new.collection, upload, True, True, report))

    try:
        patterns = IgnoredText(dict.fromkeys([*new.collection.ignored_text, *ignored]))
        with unchanged(new.collection):
            return compare.Comparison(side(old, 0), side(new, old.records), rules, patterns)
    except compare.NothingToCompare as error:
        raise ExportFailed(about((old, new)[error.side].name, error)) from None
    except BadPattern as error:
        raise PatternFailed(Message("in the text to ignore, {cause}", cause=error)) from None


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
        comparison = Comparison.objects.create(
            old=old, new=new, state=_state_with_patterns(old, new), format=COMPARISON_FORMAT
        )
        comparison.job = enqueue(
            KIND, f"{old.name} → {new.name}"[:255], {"comparison_id": comparison.pk}
        )
        comparison.save(update_fields=["job"])
    return comparison


def is_current(comparison: Comparison) -> bool:
    state = _state_with_patterns(comparison.old, comparison.new)
    return (comparison.format, comparison.state) == (COMPARISON_FORMAT, state)


def _state_with_patterns(old: Upload, new: Upload) -> str:
    return f"{state_of(old, new)} {fingerprint(json.dumps(new.collection.ignored_text)).hex()}"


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
    old, new = comparison.old, comparison.new
    state = _state_with_patterns(old, new)  # It may have changed while the job waited.
    try:
        found = compared_in_job(lease, old, new)
    except ExportFailed as error:
        raise JobFailed(str(error)) from None

    def store(by: str, lines: Iterable[tuple[str, str]]) -> Counter[str]:
        counts = Counter(dict.fromkeys(CHANGES, 0))
        for some in batched(packed_lists(comparison, by, lines, counts), _LISTS_A_STEP):
            with lease.step(advances=False):
                ChangeList.objects.bulk_create(some)
        return counts

    with lease.step(advances=False):
        comparison.lists.all().delete()
    counts, page_counts = store(BY_URL, found.lines(Scope(), True)), None
    if counts.total() - _responses_in(old) - _responses_in(new) <= MAX_BARE_URLS_BY_PAGE:
        page_counts = store(BY_PAGE, found.page_lines(Scope(), True))
    site_changes = found.site_changes(Scope())
    store(BY_SITE, ((SITE_WIDE, json.dumps(each._asdict()) + "\n") for each in site_changes))
    with lease.step():
        waiting.update(
            counts=counts,
            page_counts=page_counts,
            site_changes=len(site_changes),
            format=COMPARISON_FORMAT,
            state=state,
        )


def _responses_in(upload: Upload) -> int:
    ends = upload.spans.aggregate(first=Min("first_place"), last=Max("last_place"))
    places = ends["first"] or 0, ends["last"] or 0
    return Response.objects.filter(collection=upload.collection_id, place__range=places).count()
