"""Whether a cluster is still as the person saw it, and who has decided about it."""

import re
from collections import Counter
from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, Pair
from dedupsite.jobs.models import UNFINISHED
from dedupsite.review import sql
from dedupsite.review.clustering.groups import ledger_of
from dedupsite.review.models import (
    Cluster,
    Clustering,
    Decision,
    DirtyGroup,
    Review,
    Revisit,
)
from dedupsite.review.queue.filters import decisions_under_way, members_of

_NUMBER = re.compile(r"-?[0-9]{1,19}")
_DECISIONS_NAMED = 3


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
    up_to_date = _up_to_date(collection, clustering)
    if large and up_to_date:
        # The job meets the members anyway, and counting them here would hold everybody up.
        nearest = sql.member_keys(clustering, cluster, (place - 1,), False, 1) if place else []
        members, counted = [member for (member,) in nearest], False
    else:
        members, counted = members_of(clustering, [cluster])[cluster.pk], True
    kept = ledger_of(cluster.kind).kept_among(collection.keyspace_id, members)
    changed = cluster.version != version or (counted and len(kept) != cluster.kept)
    if not (changed or up_to_date or cluster.pairs is None):
        pairs = _pairs_by_decision(clustering, cluster)
        changed = (max(pairs, default=0), pairs.total()) != (cluster.last_decision, cluster.pairs)
    if changed:
        start = _("That cluster has changed since the page was loaded. Look at it again.")
        raise Refused(" ".join([start, *_changes(clustering, cluster, version)]))
    if place is not None and place not in kept:
        raise Refused(_("That is not one of the cluster's kept members."))


def check_queue_as_seen(collection: Collection, clustering: Clustering, version: str) -> None:
    """Raise Refused unless the queue is at this version, and has caught up with every undo."""
    if clustering.version != version:
        said = [_("The queue has changed since the page was loaded. Look at it again.")]
        seen, now = (_numbers(each)[3:] for each in (version, clustering.version))
        if len(seen) == len(now) and seen != now:
            counts = {"made": now[0] - seen[0], "undone": now[1] - seen[1]}
            said.append(_("Decisions made since: %(made)d. Undone since: %(undone)d.") % counts)
        raise Refused(" ".join(said))
    if (
        not _up_to_date(collection, clustering)
        or decisions_under_way(collection).exclude(undone_at=None).exists()
    ):
        raise Refused(_("The queue is being brought up to date. Decide them all after that."))


def _numbers(version: str) -> list[int]:
    parts = version.split(".")
    return list(map(int, parts)) if all(map(_NUMBER.fullmatch, parts)) else []


def _pairs_by_decision(clustering: Clustering, cluster: Cluster) -> Counter[int]:
    own, pairs = set(map(int, cluster.name_keys.split())), Counter[int]()
    for _group, key, decision, count in sql.decision_counts(clustering, [cluster.group_key]):
        if key in own:
            pairs[decision] += count
    return pairs


def _changes(clustering: Clustering, cluster: Cluster, version: str) -> list[str]:
    """Say what has happened to the cluster since it had that version."""
    if len(seen := _numbers(version)) != len(_numbers(cluster.version)):
        return []
    signature, kept, _cleared, last_decision, pairs_seen = seen
    pairs = _pairs_by_decision(clustering, cluster)
    later = Decision.objects.filter(pk__in=[pk for pk in pairs if pk > last_decision])
    said = [
        _("%(who)s decided about some of its members: “%(what)s” (decision %(number)d).")
        % {"who": decision.user or _("Somebody"), "what": decision, "number": decision.pk}
        for decision in later.select_related("user").order_by("-pk")[:_DECISIONS_NAMED]
    ]
    if signature != cluster.signature:
        said.append(_("Its members are no longer the same."))
    elif sum(count for pk, count in pairs.items() if pk <= last_decision) < pairs_seen:
        said.append(_("A decision about some of its members was undone."))
    if kept != cluster.kept:
        said.append(_("It keeps %(now)d, and kept %(seen)d.") % {"now": cluster.kept, "seen": kept})
    return said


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
