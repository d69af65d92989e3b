"""The job that analyses one site, or some small ones, and stores what has changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field

from dedupsite.catalog.collections import live_collection_for_job, lock_collection
from dedupsite.catalog.models import (
    ChangedHost,
    Collection,
    CrossSiteRedirect,
    FoundTrap,
    HostCounts,
    Keyspace,
    host_key,
)
from dedupsite.catalog.records import (
    StoredSite,
    parsed_batches_at,
    places_on_sites,
    sites_of_hosts,
)
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.progress import display
from dedupsite.jobs.lease import Lease
from dedupsite.review.analysis.store import PLACES_PER_STEP, Row, row_of, store_rows, update_list
from filters.batches import sliced
from filters.responses import Response
from filters.rules import Rules
from filters.urls.canonical import host_of
from similarity.analysis.analyze import SiteReport
from similarity.analysis.buckets import Buckets
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Record
from similarity.audit.survey import SORTS, sort_of
from similarity.pages.content.main_content import spread

# Both are held in memory: a fetched URL at about a kilobyte, and one that is searched at a third.
MAX_FETCHED_URLS_PER_SITE = 2_000_000
MAX_RECORDS_SEARCHED_FOR_TRAPS = 1_000_000
MAX_LISTED_TRAPS = 500
TRAP_EXAMPLES, MAX_EXAMPLE_LENGTH = 20, 500
# The percent that is usually done after each stage. Without responses, judging is quick.
_READ, _READ_UNFETCHED, _JUDGED = 10, 50, 90


class _Outdated(Exception):
    """The sites changed while they were being analysed. They stay queued."""


@dataclass
class _Findings:
    rows: Buckets[int, Row] = field(default_factory=Buckets)  # By the step that stores them.
    traps: list[FoundTrap] = field(default_factory=list)
    counts: list[HostCounts] = field(default_factory=list)
    too_large: bool = False


class _CountingCrawl(Crawl):
    """A URL that every crawl fetches again counts once towards the limit."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.fetched_urls: set[int] = set()  # Their hashes.

    def _add_response(self, site: str, record: Record, response: Response) -> int:
        self.fetched_urls.add(hash(record[3]))
        return super()._add_response(site, record, response)


def analyze_changed_sites(
    lease: Lease, collection_id: int, keyspace_id: int, hosts: list[int]
) -> None:
    """The sites leave the queue only with the last step, so it is safe to repeat."""
    queued = ChangedHost.objects.filter(keyspace=keyspace_id, host_key__in=hosts)
    # These are read before the keyspace, whose changes come with a rise in them.
    changes = set(queued.values_list("host_key", "name", "changes"))
    collection = live_collection_for_job(collection_id)
    if not changes or collection.keyspace_id != keyspace_id:
        return

    @contextmanager
    def step() -> Iterator[Collection]:
        with lease.step(advances=False):
            locked = lock_collection(collection_id).collection
            now = set(queued.values_list("host_key", "name", "changes"))
            if locked.keyspace_id != keyspace_id or now != changes:
                raise _Outdated
            yield locked

    sites = sites_of_hosts(keyspace_id, (change[:2] for change in changes))
    places = places_on_sites(keyspace_id, sites, collection.keyspace.queued_place)
    findings = _analyze(lease, collection, places)
    with suppress(_Outdated):
        judged = []
        for number, some in enumerate(sliced(places, PLACES_PER_STEP)):
            _reporter(lease, _JUDGED, 100)(number * PLACES_PER_STEP, len(places))
            with step() as locked:
                if store_rows(locked, some, list(findings.rows.read(number))):
                    judged.append(some)
        # Only now do all verdicts agree with each other.
        for some in judged:
            with step() as locked:
                update_list(locked, some)
        with step() as locked:
            _store_findings(locked.keyspace, sites, findings)
            queued.delete()


def _analyze(lease: Lease, collection: Collection, places: Sequence[int]) -> _Findings:
    findings = _Findings()
    with _CountingCrawl(collection.rules) as crawl:
        for parsed in parsed_batches_at(collection, places):
            crawl.add(parsed)
            _reporter(lease, 0, _READ if crawl.fetched else _READ_UNFETCHED)(
                crawl.records, len(places)
            )
            if len(crawl.fetched_urls) > MAX_FETCHED_URLS_PER_SITE:
                return _Findings(too_large=True)
        if len(crawl.places) < len(places):  # Some were erased, which the first step will see.
            return findings
        before = display.set(lambda *_: nullcontext(_reporter(lease, _READ, _JUDGED)))
        crawl.callback(display.reset, before)
        for report in analyze_sites(crawl, collection.keyspace.options):
            _add_report(findings, report, crawl.places, collection.keyspace_id)
    return findings


def _reporter(lease: Lease, start: int, end: int) -> Callable[[int, int], None]:
    """Show a stage's progress as the job's, between these percents."""
    return lambda done, total: lease.report(start * total + (end - start) * done, 100 * total)


def _add_report(
    findings: _Findings, report: SiteReport, places: Sequence[int], keyspace: int
) -> None:
    searched = report.site.size <= MAX_RECORDS_SEARCHED_FOR_TRAPS
    traps = report.traps() if searched else []
    trapped = {member for found in traps for member in found.members}
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def rows() -> Iterator[tuple[int, Row]]:
        for url in report.urls():
            host = host_of(url.canonical)
            counts[host][sort_of(url, url.id in trapped)] += 1
            if url.verdict.kind and url.verdict.page == url.id and not url.redirects_to_site:
                kinds[host][url.verdict.kind] += 1
            if row := row_of(url, places, url.id in trapped):
                yield url.id // PLACES_PER_STEP, row
        for url in report.dropped_requests():
            if row := row_of(url, places, False):
                yield url.id // PLACES_PER_STEP, row

    findings.rows.extend(rows())
    findings.counts += [
        HostCounts(
            keyspace_id=keyspace,
            host_key=host_key(host),
            searched_for_traps=searched,
            kinds=dict(kinds[host]),
            **{sort: own[sort] for sort in SORTS},
        )
        for host, own in counts.items()
    ]
    findings.traps += [
        FoundTrap(
            keyspace_id=keyspace,
            site_key=host_key(report.site.name),
            urls=len(found.members),
            first_place=places[found.members[0]],
            reason=found.reason,
            examples=[url[:MAX_EXAMPLE_LENGTH] for url in spread([*found.urls], TRAP_EXAMPLES)],
            **found.trap._asdict(),
        )
        for found in traps[:MAX_LISTED_TRAPS]
    ]


def _store_findings(keyspace: Keyspace, sites: list[StoredSite], findings: _Findings) -> None:
    site_keys, names = [site.key for site in sites], {site.name for site in sites}
    FoundTrap.objects.filter(keyspace=keyspace, site_key__in=site_keys).delete()
    FoundTrap.objects.bulk_create(findings.traps, batch_size=50)
    hosts = [key for site in sites for key in site.host_keys]
    HostCounts.objects.filter(keyspace=keyspace, host_key__in=hosts).delete()
    HostCounts.objects.bulk_create(findings.counts, batch_size=500)
    unjudged = {*keyspace.unjudged_sites} - names | (names if findings.too_large else set())
    own = Keyspace.objects.filter(pk=keyspace.pk)
    own.update(unjudged_sites=sorted(unjudged))
    if CrossSiteRedirect.objects.filter(keyspace=keyspace, target_site__in=site_keys).exists():
        own.update(redirects_pending=True)
