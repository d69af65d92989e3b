"""Undoing a decision. It stays in the log, and those made before and after it stand."""

from django.contrib.auth.models import User
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import end_overruling, withdraw_pairs
from dedupsite.catalog.models import Collection, Pair
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import cancel, enqueue
from dedupsite.jobs.lease import Lease
from dedupsite.review.analysis.drops import update_drops, update_drops_with_copies
from dedupsite.review.decisions.decide import AT_ONCE, refresh_clusters
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Decision
from dedupsite.review.protected import singled_out
from dedupsite.review.requests import request_revisit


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
            places = [*singled_out(collection, [decision])]
            changed = update_drops_with_copies(
                collection, [*end_overruling(collection, decision.pk), *places]
            )
            refresh_clusters(collection, places, moved=True)
            refresh_clusters(collection, sorted(changed))
        elif pairs[: AT_ONCE + 1].count() > AT_ONCE:
            ids = {"collection_id": collection.pk, "decision_id": decision.pk}
            row.update(job=enqueue("undo", collection.name, ids))
        else:
            while places := _withdraw(collection, decision):
                refresh_clusters(collection, places)
            # A pick is about a URL, and protects it even where its pairs have lapsed.
            picks = [*singled_out(collection, [decision])]
            refresh_clusters(collection, sorted(update_drops(collection, picks)))


def undo_in_background(lease: Lease, collection_id: int, decision_id: int) -> None:
    while True:
        with lease.step():
            collection = take_turn(collection_id).collection
            if not (places := _withdraw(collection, Decision.objects.get(pk=decision_id))):
                return
            request_revisit(collection, places)


def _withdraw(collection: Collection, decision: Decision) -> list[int]:
    """Take back some of its pairs, and leave their URLs to the analysis. Returns the places."""
    if not (places := withdraw_pairs(collection, decision.pk)):
        return []
    update = update_drops_with_copies if decision.action == Action.EXCLUDE else update_drops
    return sorted(update(collection, places).union(places))
