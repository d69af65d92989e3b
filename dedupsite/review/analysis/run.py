"""The job that brings a collection's clean list up to date. It analyses only the changed sites."""

from collections.abc import Iterator

from django.utils import timezone
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import ChangedHost, Collection, Host, Keyspace
from dedupsite.catalog.records import StoredSite, hosts_with_news, sites_of_hosts
from dedupsite.catalog.uploads import fill_responses
from dedupsite.catalog.verdicts import note_changed_hosts
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.execution import wait_for
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.parts import MOST_PARTS, share
from dedupsite.review.analysis.redirects import follow_stored_redirects
from dedupsite.review.requests import last_settled_place, request_run, wanted_options
from filters.batches import batched_by_weight

SITE_KIND = gettext_noop("analyze: site")
PLACES_PER_STEP = 100_000
# Smaller sites share a job, since starting one costs as much as judging some hundred bare URLs.
MIN_URLS_PER_JOB, MAX_URLS_PER_SHARED_JOB = 100, 20_000
COST_OF_A_SITE = 10  # In URLs.


def analyze_collection(lease: Lease, collection_id: int) -> None:
    """It is safe to repeat, and to run twice at once. A clustering run follows it."""
    while True:
        keyspace = _queue_changed_hosts(lease, collection_id)
        changed = ChangedHost.objects.filter(keyspace=keyspace).values_list("host_key", "name")
        own = {"collection_id": collection_id, "keyspace_id": keyspace}
        parts = list(_parts(sites_of_hosts(keyspace, changed)))
        hosts = [[key for site in sites for key in site.host_keys] for sites in parts]
        sizes = [sum(sum(site.sizes.values()) for site in sites) for sites in parts]
        lease.job.done, lease.job.total = 0, sum(sizes)
        if parts:
            share(lease, SITE_KIND, [own | {"hosts": keys} for keys in hosts], sizes)
        follow_stored_redirects(lease, collection_id)
        if _finish(lease, collection_id, keyspace):
            return


def _queue_changed_hosts(lease: Lease, collection_id: int) -> int:
    """Note the hosts of all records that are new to the analysis. Returns the keyspace's id."""
    started_at = timezone.now()
    with short_transaction():
        collection = lock_collection(collection_id).collection
    for removal in collection.uploads.filter(withdrawing=True).jobs():
        wait_for(lease, removal, gettext_noop("Waiting for an upload to be removed."))
    if collection.uploads.filter(lacks_responses=True).exists():
        Keyspace.objects.filter(pk=collection.keyspace_id).update(analysis_options=None)
        fill_responses(lease, collection)
    last_place = last_settled_place(collection)
    while True:
        with lease.step(advances=False):
            collection = lock_collection(collection_id).collection
            if _queue_next(collection, last_place):
                Keyspace.objects.filter(pk=collection.keyspace_id).update(queued_at=started_at)
                return collection.keyspace_id


def _queue_next(collection: Collection, last_place: int) -> bool:
    """The hosts and the place up to which they are noted commit together. True if that is all."""
    keyspace, options = collection.keyspace, wanted_options(collection)
    if keyspace.analysis_options != options:
        hosts = set(Host.objects.filter(keyspace=keyspace).values_list("host_key", flat=True))
        reached = max(keyspace.queued_place, last_place)
    else:
        reached = max(
            keyspace.queued_place, min(last_place, keyspace.queued_place + PLACES_PER_STEP)
        )
        hosts = hosts_with_news(collection, keyspace.queued_place + 1, reached)
    note_changed_hosts(keyspace.pk, hosts)
    Keyspace.objects.filter(pk=keyspace.pk).update(queued_place=reached, analysis_options=options)
    return reached >= last_place


def _parts(sites: list[StoredSite]) -> Iterator[list[StoredSite]]:
    """Yield the sites of each job."""

    def cost(site: StoredSite) -> int:
        return COST_OF_A_SITE + sum(site.sizes.values())

    share_of_all = sum(map(cost, sites)) // MOST_PARTS
    limit = min(MAX_URLS_PER_SHARED_JOB, max(MIN_URLS_PER_JOB, share_of_all))
    yield from ([site] for site in sites if cost(site) >= limit)
    yield from batched_by_weight((site for site in sites if cost(site) < limit), cost, limit)


def _finish(lease: Lease, collection_id: int, keyspace_id: int) -> bool:
    """Returns False if the records or the settings have changed meanwhile."""
    with lease.step():
        collection = lock_collection(collection_id).collection
        keyspace = collection.keyspace
        if keyspace.pk != keyspace_id or keyspace.has_work_for(wanted_options(collection)):
            return False
        Keyspace.objects.filter(pk=keyspace_id).update(analyzed_place=keyspace.queued_place)
        request_run(collection)
    return True
