"""Clusters and decides as the pages do."""

from dedupsite.jobs.models import Job
from dedupsite.jobs.workers.runner import work_until_idle
from dedupsite.review.decisions.bulk import decide_in_bulk
from dedupsite.review.decisions.decide import decide
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.filters import Filter, current_clustering
from tests.support.uploads import current, imported, kept

SITE = "https://example.com"


def settle():
    work_until_idle()
    assert list(Job.objects.filter(state="failed").values_list("message", flat=True)) == []


def clustered(paths):
    upload = imported([SITE + path for path in paths])
    settle()
    return upload


def queue(**chosen):
    return list(Filter(**chosen).select(current_clustering(current())).order_by("-size", "pk"))


def patterns(**chosen):
    return [cluster.pattern.removeprefix(SITE) for cluster in queue(**chosen)]


def decided(cluster, action=Action.KEEP, place=None, **fields):
    decision = Decision(collection=current(), action=action, **fields)
    decide(decision, cluster.pk, cluster.version, place)
    return decision


def kept_paths():
    return [url.removeprefix(SITE) for url in kept(current())]


def decided_in_bulk(keep=1, **chosen):
    decision = Decision(collection=current(), action=Action.KEEP, keep=keep)
    decide_in_bulk(decision, Filter(**chosen), current_clustering(current()).version)
    return decision
