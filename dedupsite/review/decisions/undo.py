"""Undoing a decision. It stays in the log, and those made before and after it stand."""

from django.contrib.auth.models import User
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import withdraw_pairs
from dedupsite.catalog.models import Pair
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering.groups import singled_out
from dedupsite.review.clustering.requests import request_revisit
from dedupsite.review.decisions.decide import AT_ONCE, refresh_clusters
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Decision


def undo(decision: Decision, user: User | None) -> None:
    """Raises Refused, or CollectionBusy during a re-key."""
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        row = Decision.objects.filter(pk=decision.pk)
        if not row.filter(undone_at=None).update(undone_at=Now(), undone_by=user):
            raise Refused(_("That decision has been undone already."))
        if decision.job:
            cancel(decision.job)
        pairs = Pair.objects.filter(collection=collection, decision=decision.pk)
        if decision.action == Action.TAKE_OUT:
            withdraw_pairs(collection, decision.pk)
            refresh_clusters(collection, list(singled_out(collection, [decision])), moved=True)
        elif pairs[: AT_ONCE + 1].count() > AT_ONCE:
            ids = {"collection_id": collection.pk, "decision_id": decision.pk}
            row.update(job=enqueue("undo", collection.name, ids))
        else:
            while places := withdraw_pairs(collection, decision.pk):
                refresh_clusters(collection, places)


def undo_in_background(lease: Lease, collection_id: int, decision_id: int) -> None:
    while True:
        with lease.step():
            collection = take_turn(collection_id).collection
            if not (places := withdraw_pairs(collection, decision_id)):
                return
            request_revisit(collection, places)
