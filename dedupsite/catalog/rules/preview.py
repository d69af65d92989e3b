"""Works out what other rules would do to a collection, and changes nothing."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job
from dedupsite.catalog.models import Collection, Url
from dedupsite.catalog.records.entries import Entry, entries_at
from dedupsite.catalog.rules.replay import replay
from dedupsite.dedup.outcomes import Outcome
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job
from filters.rules import Rules
from filters.seen.unique import firsts_of

KIND = "preview rules"
# The fingerprints are held in memory, and somebody is waiting.
MOST_RECORDS = 1_000_000
_EXAMPLES_A_HOST = 3
_EXAMPLES = 30


@dataclass
class Preview:
    records: int = 0
    whole: bool = True  # False if the collection has more records than were looked at.
    urls: int = 0  # Under the present rules.
    merging: int = 0
    returning: int = 0
    merges: list[tuple[int, int]] = field(default_factory=list)  # Places: a URL, and its first.
    returns: list[int] = field(default_factory=list)
    keyspace: int = 0  # The collection's at the time. The figures hold only while it still is.

    @property
    def urls_after(self) -> int:
        return self.urls - self.merging + self.returning


class Merge(NamedTuple):
    entry: Entry
    first: Entry
    reasons: list[str]


def start_preview(collection: Collection, rules: Rules, wake_worker: bool = True) -> Job:
    arguments = {"collection_id": collection.pk, "rules": rules.to_json()}
    return enqueue(KIND, collection.name, arguments, wake_worker=wake_worker)


def preview_rules(lease: Lease, collection_id: int, rules: dict[str, Any]) -> None:
    """Leave a Preview's fields as the job's position."""
    collection = live_collection_for_job(collection_id)
    proposed, preview, after = Rules.from_json(rules), Preview(keyspace=collection.keyspace_id), 0
    total = min(MOST_RECORDS, sum(upload.records for upload in collection.uploads.all()))
    firsts: dict[bytes, int] = {}
    shown = Counter[str]()
    while replayed := replay(collection, proposed, after):
        if preview.records >= MOST_RECORDS:
            preview.whole = False
            break
        urls = Url.objects.filter(keyspace=collection.keyspace_id)
        window = urls.filter(place__range=(after + 1, replayed.last_place))
        new_now = set(window.values_list("place", flat=True))
        first_places = firsts_of(replayed.fingerprints, replayed.places, firsts)
        for place, first, host in zip(replayed.places, first_places, replayed.hosts, strict=True):
            if first != place and place in new_now:
                preview.merging += 1
                if len(preview.merges) < _EXAMPLES and shown[host] < _EXAMPLES_A_HOST:
                    shown[host] += 1
                    preview.merges.append((place, first))
            elif first == place and place not in new_now:
                preview.returning += 1
                if len(preview.returns) < _EXAMPLES:
                    preview.returns.append(place)
        preview.records += len(replayed.places)
        preview.urls += len(new_now)
        after = replayed.last_place
        # Not a step: the work is in memory, and would start again after a crash.
        lease.report(preview.records, total)
    if not Collection.objects.live().filter(keyspace=collection.keyspace_id).exists():
        raise JobFailed(gettext_noop("the collection's rules changed during the preview"))
    with lease.step() as job:
        job.position = asdict(preview)


def merge_examples(collection: Collection, preview: Preview, rules: Rules) -> list[Merge]:
    places = [place for pair in preview.merges for place in pair]
    entries = {entry.place: entry for entry in entries_at(collection, places)}
    pairs = [(entries[a], entries[b]) for a, b in preview.merges if a in entries and b in entries]
    return [Merge(a, b, Outcome(a.sighting, rules, b.sighting).reasons) for a, b in pairs]
