"""Whether a cluster is still as the person saw it, and who has decided about it."""

from collections import Counter
from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from dedupsite.catalog.models import Collection, Pair
from dedupsite.db.cursors import key_of
from dedupsite.jobs.models import UNFINISHED
from dedupsite.review import sql
from dedupsite.review.clustering.groups import kept_set_of
from dedupsite.review.models import Cluster, Clustering, Decision, DirtyGroup, Review, Revisit
from dedupsite.review.queue.deciders import deciders_of
from dedupsite.review.queue.filters import decisions_under_way, members_of

_DECISIONS_NAMED = 3


class Refused(Exception):
    """The decision was not made. The message tells the person why, and names `decisions`."""

    def __init__(self, message: object, decisions: Sequence[Decision] = ()) -> None:
        super().__init__(message)
        self.decisions = decisions


def unchanged_members(
    collection: Collection, cluster: Cluster, version: str, place: int | None, large: bool
) -> list[int]:
    """Return the kept members in order, though of a `large` cluster perhaps only that at `place`.

    Raises Refused unless the cluster is undecided, at this version, and keeps that member.
    """
    clustering = cluster.clustering
    same = {"group_key": cluster.group_key, "names_key": cluster.names_key}
    if under_way := list(decisions_under_way(collection).filter(**same)[:1]):
        raise _decided_already(under_way)
    if not cluster.undecided:
        members = [cluster.representative, *map(int, cluster.samples.split())]
        seen = {cluster: members if large else members_of(clustering, [cluster])[cluster.pk]}
        last_seen = (key_of(version, 6) or (0,) * 6)[3]
        since = deciders_of(collection, seen, last_seen)[cluster]
        raise _decided_already(since or deciders_of(collection, seen)[cluster])
    up_to_date = _up_to_date(collection, clustering)
    if large and up_to_date:
        # The job meets the members anyway, and counting them here would hold everybody up.
        nearest = sql.member_keys(clustering, cluster, (place - 1,), False, 1) if place else []
        members, counted = [member for (member,) in nearest], False
    else:
        members, counted = members_of(clustering, [cluster])[cluster.pk], True
    kept = kept_set_of(cluster.kind).kept_among(collection.keyspace_id, members)
    changed = cluster.version != version or (counted and len(kept) != cluster.kept)
    if not (changed or up_to_date):
        pairs = _pairs_by_decision(clustering, cluster)
        changed = (max(pairs, default=0), pairs.total()) != (cluster.last_decision, cluster.pairs)
    if changed:
        raise _changed(clustering, cluster, version)
    if place is not None and place not in kept:
        raise Refused(_("That is not one of the cluster's kept members."))
    return sorted(kept)


def check_queue_as_seen(collection: Collection, clustering: Clustering, version: str) -> None:
    """Raise Refused unless the queue is at this version, and has caught up with every undo."""
    if clustering.version != version:
        said = [_("The queue has changed since the page was loaded. Look at it again.")]
        seen, now = (key_of(each, 5) for each in (version, clustering.version))
        if seen and now and seen[3:] != now[3:]:
            counts = {"made": now[3] - seen[3], "undone": now[4] - seen[4]}
            said.append(_("Decisions made since: %(made)d. Undone since: %(undone)d.") % counts)
        raise Refused(" ".join(said))
    if (
        not _up_to_date(collection, clustering)
        or decisions_under_way(collection).exclude(undone_at=None).exists()
    ):
        raise Refused(_("The queue is being brought up to date. Decide them all after that."))


def _pairs_by_decision(clustering: Clustering, cluster: Cluster) -> Counter[int]:
    own, pairs = set(map(int, cluster.name_keys.split())), Counter[int]()
    for _group, key, decision, count in sql.decision_counts(clustering, [cluster.group_key]):
        if key in own:
            pairs[decision] += count
    return pairs


def _decided_already(decisions: list[Decision]) -> Refused:
    first = _("%(who)s has decided that cluster already: “%(what)s” (decision %(number)d).")
    said = [first % _named(decision) for decision in decisions[:1]]
    said += map(_about_some_members, decisions[1:])
    return Refused(" ".join(said) or _("That cluster needs no decision any more."), decisions)


def _named(decision: Decision) -> dict[str, object]:
    return {"who": decision.maker, "what": decision, "number": decision.pk}


def _about_some_members(decision: Decision) -> str:
    said = _("%(who)s decided about some of its members: “%(what)s” (decision %(number)d).")
    return said % _named(decision)


def _changed(clustering: Clustering, cluster: Cluster, version: str) -> Refused:
    """Say what has happened to the cluster since it had that version."""
    said = [_("That cluster has changed since the page was loaded. Look at it again.")]
    if not (seen := key_of(version, 6)):
        return Refused(said[0])
    signature, kept, _cleared, last_decision, pairs_seen, _different = seen
    pairs = _pairs_by_decision(clustering, cluster)
    later = Decision.objects.filter(pk__in=[pk for pk in pairs if pk > last_decision])
    named = list(later.select_related("user").order_by("-pk")[:_DECISIONS_NAMED])
    said += map(_about_some_members, named)
    if signature != cluster.signature:
        said.append(_("Its members are no longer the same."))
    elif sum(count for pk, count in pairs.items() if pk <= last_decision) < pairs_seen:
        said.append(_("A decision about some of its members was undone."))
    if kept != cluster.kept:
        said.append(_("It keeps %(now)d, and kept %(seen)d.") % {"now": cluster.kept, "seen": kept})
    return Refused(" ".join(said), named)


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
    """Return the decisions in force that are about any of these places, the latest first."""
    pairs = Pair.objects.filter(collection=collection, place__in=places)
    ids = set(pairs.values_list("decision", flat=True))
    return Decision.objects.filter(pk__in=ids).select_related("user").order_by("-pk")
