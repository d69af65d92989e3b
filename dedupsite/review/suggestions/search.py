"""The job that looks for a collection's rules, site by site."""

from dataclasses import asdict

from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job, lock_collection, take_turn
from dedupsite.catalog.models import NO_HOST, Collection, Host
from dedupsite.catalog.records import parsed_batches_at, places_on_sites, sites_of_hosts
from dedupsite.db.transactions import short_transaction
from dedupsite.dedup.scope import Scope
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import Postponed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job, State
from dedupsite.review.models import Search, Suggestion
from dedupsite.review.requests import last_settled_place
from dedupsite.review.suggestions.accept import digests_of, open_suggestions
from filters.batches import batched_by_weight
from similarity.suggestions.findings import Finding

KIND = gettext_noop("suggest rules")
URLS_PER_STEP = 2000
MAX_URLS_PER_HOST = 200_000  # A site is worked on in memory.


def request_search(collection_id: int) -> Job:
    """Requests share a job that has not begun."""
    with short_transaction():
        collection = lock_collection(collection_id).collection
        search, _ = Search.objects.get_or_create(collection=collection)
        if not (job := search.job) or job.state != State.WAITING or job.position:
            arguments = {"collection_id": collection_id}
            search.job = job = enqueue(KIND, collection.name, arguments, after=job)
            search.save()
        return job


def search(lease: Lease, collection_id: int) -> None:
    """Old suggestions stay until the last step, and dismissed and accepted ones after it too."""
    from dedupsite.dedup.suggestions import CrawlWithTexts  # It loads NumPy and numba.

    collection, job = live_collection_for_job(collection_id), lease.job
    if job.position.get("keyspace") != collection.keyspace_id:
        with lease.step(advances=False):
            take_turn(collection_id)
            Suggestion.objects.filter(collection=collection, run=job.pk).update(run=0)
            job.position, job.done = {"keyspace": collection.keyspace_id}, 0
    job.total = sum(upload.new for upload in collection.uploads.all())
    keyspace, last_place = collection.keyspace_id, last_settled_place(collection)
    hosts = Host.objects.filter(keyspace=keyspace).exclude(host_key=NO_HOST)
    sites = sites_of_hosts(keyspace, hosts.values_list("host_key", "name"))
    left = (site for site in sites if site.key > job.position.get("site", -(2**63)))
    for some in batched_by_weight(left, lambda site: sum(site.sizes.values()), URLS_PER_STEP):
        places = places_on_sites(keyspace, some, last_place, MAX_URLS_PER_HOST)
        with CrawlWithTexts(collection.rules) as crawl:
            for parsed in parsed_batches_at(collection, places, texts=True):
                crawl.add_with_texts(parsed)
            found = list(crawl.suggested_rules(Scope(), by_place=True))
        with lease.step():
            _store(collection, found, job.pk)
            job.position["site"] = some[-1].key
            job.done += sum(sum(site.sizes.values()) for site in some)
    with lease.step():
        _store(collection, [], job.pk)
        open_suggestions(collection).exclude(run=job.pk).delete()


def _store(collection: Collection, findings: list[Finding], run: int) -> None:
    if take_turn(collection.pk).collection.keyspace_id != collection.keyspace_id:
        raise Postponed(gettext_noop("Going on under the collection's new rules."))
    for finding in findings:
        (host, path), parameter, switch = finding.difference
        (digest,) = digests_of(finding.difference.rules)
        rule = {"host": host, "path": path, "parameter": parameter, "switch": switch}
        figures = {"saves": finding.saves, "evidence": asdict(finding.evidence), "run": run}
        Suggestion.objects.update_or_create(rule | figures, collection=collection, digest=digest)
