"""The texts' share of a clustering run. Each stage is safe to repeat after a crash.

The stages that need compiled code import it late, so a collection of bare URLs never loads it.
"""

from itertools import pairwise

from dedupsite.catalog.collections import lock_collection
from dedupsite.catalog.models import Document
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.parts import MOST_PARTS, share
from dedupsite.review.clustering.groups import mark_dirty
from dedupsite.review.clustering.text_groups import assign_documents
from dedupsite.review.models import Clustering, Unmatched

TEXTS_A_PART = 5000
_DOCUMENTS_A_STEP = 5000
_HOSTS_A_PART = 10


def take_in_documents(lease: Lease, clustering: Clustering, first: int, last: int) -> None:
    """Cluster the documents at these places, and redo the hosts whose texts have doubled."""
    documents = Document.objects.filter(collection=clustering.collection_id, place__lte=last)
    after, mark = first - 1, clustering.finished_at is not None
    while rows := list(
        documents.filter(place__gt=after)
        .order_by("place")
        .values_list("place", "text")[:_DOCUMENTS_A_STEP]
    ):
        with lease.step(advances=False):
            collection = lock_collection(clustering.collection_id).collection
            grown = assign_documents(collection, clustering, dict(rows))
            mark_dirty(clustering, grown if mark else set())
        after = rows[-1][0]
    if after >= first:
        from dedupsite.review.clustering.boilerplate import outgrown_hosts

        hosts = outgrown_hosts(clustering, first, last)
        count = min(MOST_PARTS, -(-len(hosts) // _HOSTS_A_PART))
        own = {"clustering_id": clustering.pk, "last": last}
        lease.job.total += count
        share(
            lease, "cluster: boilerplate", [own | {"hosts": hosts[n::count]} for n in range(count)]
        )
    match_waiting(lease, clustering, mark)


def match_waiting(lease: Lease, clustering: Clustering, mark: bool) -> None:
    """Sign the queued texts on any free worker, then match them in order on this one."""
    waiting = Unmatched.objects.filter(clustering=clustering).order_by("place")
    if not (total := waiting.count()):
        return
    from dedupsite.review.clustering.text_matching import TEXTS_A_STEP, match_texts

    count = min(MOST_PARTS, -(-total // TEXTS_A_PART))
    places = waiting.values_list("place", flat=True)
    cuts = [0, *(places[total * n // count - 1] for n in range(1, count + 1))]
    parts = [{"clustering_id": clustering.pk, "after": a, "last": b} for a, b in pairwise(cuts)]
    lease.job.total += count + -(-total // TEXTS_A_STEP)
    share(lease, "cluster: sign texts", parts)
    match_texts(lease, clustering, mark)


def find_boilerplate(lease: Lease, clustering_id: int, hosts: list[int], last: int) -> None:
    from dedupsite.review.clustering import boilerplate

    boilerplate.renew(lease, Clustering.objects.get(pk=clustering_id), hosts, last)


def sign_texts(lease: Lease, clustering_id: int, after: int, last: int) -> None:
    from dedupsite.review.clustering import text_matching

    text_matching.sign_texts(lease, Clustering.objects.get(pk=clustering_id), after, last)
