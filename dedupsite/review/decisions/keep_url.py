"""Keeping a URL that the analysis, a decision or a policy dropped."""

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import URLS, overrule
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import entries_at, plain_urls_among
from dedupsite.db.transactions import short_transaction
from dedupsite.review.analysis.drops import update_drops_with_copies
from dedupsite.review.decisions.decide import refresh_clusters
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Decision


def keep_url(collection: Collection, place: int, user: User | None) -> Decision:
    """Put the URL of this record back on the clean list, and take it out of its clusters.

    Raises Refused unless it is dropped, or CollectionBusy during a re-key.
    """
    with short_transaction():
        collection = take_turn(collection.pk).collection
        found = entries_at(collection, [*URLS.firsts(collection.keyspace_id, [place]).values()])
        if not (found and found[0].dropped):
            raise Refused(_("That URL is not dropped."))
        url = found[0]
        decision = Decision(collection=collection, action=Action.TAKE_OUT, user=user)
        if plain_urls_among(collection, [url.place]):
            decision.member = url.listed.sighting.address
        else:
            decision.place = url.place
        decision.save()
        overrule(collection, decision.pk, url.place)
        changed = update_drops_with_copies(collection, [url.place])
        refresh_clusters(collection, [url.place], moved=True)
        refresh_clusters(collection, sorted(changed))
    return decision
