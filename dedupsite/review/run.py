"""The clustering run: brings a collection's clusters up to date with as little work as it can."""

from itertools import pairwise

from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import lock_collection, take_turn
from dedupsite.catalog.models import Document
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.execution import Postponed
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.parts import MOST_PARTS, share
from dedupsite.review import sql, stages
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import MARKS, mark_dirty
from dedupsite.review.clustering.pages import add_pages, update_pages
from dedupsite.review.clustering.slugs import move_crowded, store_crowded
from dedupsite.review.clustering.text_groups import reconsider_texts
from dedupsite.review.clustering.text_run import match_waiting, take_in_documents
from dedupsite.review.decisions.policies import apply_policies
from dedupsite.review.deletion import delete_clustering
from dedupsite.review.models import Clustering, DirtyGroup, Review, Revisit
from dedupsite.review.queue.charts import histogram_of, wasteful_hosts
from dedupsite.review.queue.filters import decisions_under_way
from dedupsite.review.requests import request_analysis, review_of, wanted_options

PLACES_A_PART = 100_000
_REVISITS_A_STEP = 5000


def cluster_collection(lease: Lease, collection_id: int) -> None:
    """Add to the current clustering if its revision still holds, and otherwise build another.

    A new one takes over in a single step, so the old clusters are readable until then.
    """
    if (planned := _plan(lease, collection_id)) is None:
        return
    clustering, last_place = planned
    stages.begin(lease, stages.GROUPING)
    afresh = clustering.finished_at is None
    first = clustering.last_place + 1
    count = min(MOST_PARTS, max(1, -(-(last_place - first + 1) // PLACES_A_PART)))
    cuts = [first + (last_place - first + 1) * n // count for n in range(count + 1)]
    own = {"clustering_id": clustering.pk}
    spans = [own | {"first": start, "last": end - 1} for start, end in pairwise(cuts)]
    lease.job.done, lease.job.total = 0, count * (2 + clustering.near_urls)

    share(lease, "cluster: file URLs", [span | {"mark": not afresh} for span in spans])
    crowded = sql.crowded_contexts(clustering, first, last_place)
    with lease.step(advances=False):
        store_crowded(clustering, crowded)
    move_crowded(lease, clustering, mark=not afresh)
    if clustering.near_urls:
        whole = own | {"first": first, "last": last_place, "parts": count}
        share(lease, "cluster: match URLs", [whole | {"part": n} for n in range(count)])
    stages.begin(lease, stages.COMPARING)
    take_in_documents(lease, clustering, first, last_place)
    add_pages(lease, clustering, first, last_place, mark=not afresh)
    with lease.step(advances=False):
        clustering.last_place = last_place
        clustering.save(update_fields=["last_place"])
    _take_revisits(lease, clustering)
    stages.begin(lease, stages.FORMING)
    _form(lease, clustering, count, marked=not afresh)
    while not _finish(lease, clustering, first):
        _catch_up(lease, clustering)
    stages.begin(lease, stages.APPLYING)
    apply_policies(lease, clustering)
    _catch_up(lease, clustering)
    for old in Clustering.objects.filter(collection=collection_id).exclude(pk=clustering.pk):
        delete_clustering(lease, old)


def _plan(lease: Lease, collection_id: int) -> tuple[Clustering, int] | None:
    """Returns None if the analysis has work to do first. Another run follows that."""
    with short_transaction():
        collection = take_turn(collection_id).collection
        review, keyspace = review_of(collection), collection.keyspace
        if review.active_job and review.active_job != lease.job and review.active_job.unfinished:
            raise Postponed(gettext_noop("Waiting for another clustering run to finish."))
        if not keyspace.is_analyzed(wanted_options(collection)):
            request_analysis(collection)
            return None
        current = review.current
        goes_on = current and (current.revision, current.kinds) == (review.revision, MARKS)
        # A decision about the present clusters would fail on new ones.
        if not goes_on and decisions_under_way(collection).exists():
            raise Postponed(gettext_noop("Waiting for a decision to be carried out."))
        review.active_job = lease.job
        review.save(update_fields=["active_job"])
        if current and goes_on:
            return current, keyspace.analyzed_place
        clustering = Clustering.objects.create(
            collection=collection,
            revision=review.revision,
            rules=collection.rules.to_json(),
            kinds=MARKS,
            purpose=collection.purpose,
            **review.settings,
        )
        return clustering, keyspace.analyzed_place


def _take_revisits(lease: Lease, clustering: Clustering) -> None:
    assigner = Assigner(clustering)
    waiting = Revisit.objects.filter(collection=clustering.collection_id).order_by("place")
    while waiting.exists():
        with lease.step():
            collection = lock_collection(clustering.collection_id).collection
            places = list(waiting.values_list("place", flat=True)[:_REVISITS_A_STEP])
            taken = waiting.filter(place__lte=places[-1])
            moved = list(taken.filter(moved=True).values_list("place", flat=True))
            assigner.reassign(collection, moved)
            pages = update_pages(collection, clustering, places)
            mark_dirty(clustering, pages | assigner.groups_of(places))
            reconsider_texts(collection, clustering, assigner.texts_at(moved))
            taken.delete()
            if moved:
                store_crowded(clustering, sql.crowded_contexts(clustering, moved[0], moved[-1]))
        if moved:
            move_crowded(lease, clustering, mark=True)
    match_waiting(lease, clustering, mark=True)


def _catch_up(lease: Lease, clustering: Clustering) -> None:
    _take_revisits(lease, clustering)
    if DirtyGroup.objects.filter(clustering=clustering).exists():
        _form(lease, clustering, 1, marked=True)


def _form(lease: Lease, clustering: Clustering, count: int, marked: bool) -> None:
    # A key of 16 bytes sorts after its own first byte, and before 17 bytes of ff.
    cuts = [f"{256 * n // count:02x}" for n in range(count)] + ["ff" * 17]
    own = {"clustering_id": clustering.pk, "marked": marked}
    share(lease, "cluster: form clusters", [own | {"low": a, "high": b} for a, b in pairwise(cuts)])


def _finish(lease: Lease, clustering: Clustering, first: int) -> bool:
    """Make the clustering the current one, unless decisions have come in that it has not seen.

    `first` is the first place that this run took in.
    """
    charts: dict[str, object] = {"wasteful_hosts": wasteful_hosts(clustering, first)}
    documents = Document.objects.filter(collection=clustering.collection_id, place__gte=first)
    if first > clustering.last_place or documents.exists():
        charts["histogram"] = histogram_of(clustering)
    with lease.step(advances=False):
        collection = lock_collection(clustering.collection_id).collection
        unseen = Revisit.objects.filter(collection=collection)
        if clustering.finished_at is None and (
            unseen.exists() or DirtyGroup.objects.filter(clustering=clustering).exists()
        ):
            return False
        Clustering.objects.filter(pk=clustering.pk).update(finished_at=Now(), **charts)
        Review.objects.filter(collection=collection).update(current=clustering)
    return True
