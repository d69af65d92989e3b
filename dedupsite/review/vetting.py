"""Whether a cluster is still as the person saw it, and who has decided about it."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, Pair
from dedupsite.jobs.models import UNFINISHED
from dedupsite.review import sql
from dedupsite.review.groups import ledger_of
from dedupsite.review.models import (
    Cluster,
    Clustering,
    Decision,
    DirtyGroup,
    Review,
    Revisit,
)
from dedupsite.review.queue import decisions_under_way, members_of


class Refused(Exception):
    """The decision was not made. The message tells the person why."""


def check_as_seen(
    collection: Collection,
    clustering: Clustering,
    cluster: Cluster,
    version: str,
    place: int | None,
    large: bool,
) -> None:
    """Raise Refused unless the cluster is undecided, at this version, and keeps that member."""
    same = {"group_key": cluster.group_key, "names_key": cluster.names_key}
    earlier = decisions_under_way(collection).filter(**same).first()
    if earlier or not cluster.undecided:
        earlier = earlier or decisions_about(collection, [cluster.representative]).first()
        who = earlier.user if earlier and earlier.user else _("Somebody")
        raise Refused(_("%(who)s has decided that cluster already.") % {"who": who})
    if large and _up_to_date(collection, clustering):
        # The job meets the members anyway, and counting them here would hold everybody up.
        nearest = sql.member_keys(clustering, cluster, (place - 1,), False, 1) if place else []
        members, counted = [member for (member,) in nearest], False
    else:
        members, counted = members_of(clustering, [cluster])[cluster.pk], True
    kept = ledger_of(cluster.kind).kept_among(collection.keyspace_id, members)
    if cluster.version != version or (counted and len(kept) != cluster.kept):
        raise Refused(_("That cluster has changed since the page was loaded. Look at it again."))
    if place is not None and place not in kept:
        raise Refused(_("That is not one of the cluster's kept members."))


def _up_to_date(collection: Collection, clustering: Clustering) -> bool:
    """A cluster's row can lag behind a removal, a change of rules or a large decision."""
    review = Review.objects.filter(collection=collection, revision=clustering.revision)
    return (
        review.exclude(active_job__state__in=UNFINISHED).exists()
        and not Revisit.objects.filter(collection=collection).exists()
        and not DirtyGroup.objects.filter(clustering=clustering).exists()
        and not collection.uploads.filter(withdrawing=True).exists()
    )


def decisions_about(collection: Collection, places: Sequence[int]) -> QuerySet[Decision]:
    """Return the decisions in force that ruled on any of these places, the latest first."""
    pairs = Pair.objects.filter(collection=collection, place__in=places)
    ids = set(pairs.values_list("decision", flat=True))
    return Decision.objects.filter(pk__in=ids).select_related("user").order_by("-pk")
