"""The job that looks for a collection's rules, site by site."""

import time
from dataclasses import asdict
from functools import partial

from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import live_collection_for_job, lock_collection, take_turn
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import texts_of
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.jobs.execution import Postponed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job, State
from dedupsite.review.models import Search, Suggestion
from dedupsite.review.suggestions.accept import digests_of, open_suggestions
from dedupsite.review.suggestions.addresses import addresses_of, sites_after, with_links
from similarity.suggestions.findings import Finding

KIND = gettext_noop("suggest rules")
_SECONDS_A_STEP = 1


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
    from similarity.suggestions.sites import learn_site  # It loads NumPy and numba.

    collection, job = live_collection_for_job(collection_id), lease.job
    if job.position.get("keyspace") != collection.keyspace_id:
        with lease.step(advances=False):
            take_turn(collection_id)
            Suggestion.objects.filter(collection=collection, run=job.pk).update(run=0)
            job.position, job.done = {"keyspace": collection.keyspace_id}, 0
    job.total = sum(upload.new for upload in collection.uploads.all())
    found, stepped = list[Finding](), time.monotonic()
    for host, site in sites_after(collection, job.position.get("host")):
        if sum(each.urls for each in site) > 1:
            addresses = with_links(collection, addresses_of(collection, site))
            found += learn_site(addresses, partial(texts_of, collection_id))
        job.done += host.urls
        if time.monotonic() - stepped > _SECONDS_A_STEP:
            with lease.step():
                _store(collection, found, job.pk)
                job.position["host"] = host.host_key
            found, stepped = [], time.monotonic()
    with lease.step():
        _store(collection, found, job.pk)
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
