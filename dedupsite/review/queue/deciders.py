"""Whose decisions bear on a cluster: those that settled it, and those that picked a member."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from dedupsite.catalog.models import Collection, Pair
from dedupsite.db import bulk
from dedupsite.review.clustering.groups import kept_set_of
from dedupsite.review.models import Action, Cluster, Decision, Member
from dedupsite.review.protected import picked
from filters.batches import batched

_MOST_NAMED = 3
_PLACES_A_QUERY = 500


def deciders_of(
    collection: Collection, members: Mapping[Cluster, Sequence[int]], after: int = 0
) -> dict[Cluster, list[Decision]]:
    """Return the decisions in force that settled each cluster, as far as these members show.

    One counts if it is about that very cluster, dropped a member, or kept two side by side. A
    decision that only kept one of them was about other URLs. The cluster's own come first.
    """
    places = {place for some in members.values() for place in some}
    pairs = defaultdict[int, list[tuple[int, bool]]](list)
    for place, decision, kept in bulk.rows_at(Pair, collection.pk, places, "decision", "kept"):
        pairs[place].append((decision, kept))
    in_force = Decision.objects.filter(collection=collection, undone_at=None, pk__gt=after)
    found = in_force.select_related("user").in_bulk({d for own in pairs.values() for d, _ in own})
    named = {}
    for cluster, some in members.items():
        weights = Counter[int]()
        for decision, kept in (pair for place in {*some} for pair in pairs[place]):
            weights[decision] += 1 if kept else 2
        ranked = sorted(
            (_is_about(found[pk], cluster), pk, weight)
            for pk, weight in weights.items()
            if pk in found
        )
        settling = [found[pk] for own, pk, weight in reversed(ranked) if own or weight > 1]
        named[cluster] = settling[:_MOST_NAMED]
    return named


def _is_about(decision: Decision, cluster: Cluster) -> bool:
    same = (decision.group_key, decision.names_key) == (cluster.group_key, cluster.names_key)
    return same and decision.action != Action.TAKE_OUT


def picks_in(
    collection: Collection, clusters: Sequence[Cluster]
) -> dict[Cluster, dict[int, Decision]]:
    """Return each cluster's kept members that somebody picked, with the decision that did."""
    found: dict[Cluster, dict[int, Decision]] = {cluster: {} for cluster in clusters}
    if not (clusters and (picks := picked(collection))):
        return found
    home = {(c.group_key, int(key)): c for c in clusters for key in c.name_keys.split()}
    rows = Member.objects.filter(
        clustering=clusters[0].clustering_id, group_key__in={c.group_key for c in clusters}
    )
    if len(keys := {key for _, key in home}) <= _PLACES_A_QUERY:  # They let the key find a place.
        rows = rows.filter(names_key__in=keys)
    for some in batched(picks, _PLACES_A_QUERY):
        members = list(rows.filter(place__in=some).values_list("group_key", "names_key", "place"))
        sets = {kept_set_of(cluster.kind) for cluster in clusters}
        kept = {s: s.kept_among(collection.keyspace_id, [m[2] for m in members]) for s in sets}
        for group, key, place in members:
            if (cluster := home.get((group, key))) and place in kept[kept_set_of(cluster.kind)]:
                found[cluster][place] = picks[place]
    return found
