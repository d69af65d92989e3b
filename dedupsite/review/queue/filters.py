"""The queue of clusters, and their members."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop

from dedupsite.catalog.models import Collection, host_key
from dedupsite.jobs.models import UNFINISHED
from dedupsite.review import sql
from dedupsite.review.models import ASK, LEAVE, Cluster, Clustering, Decision, Review

# How the log names the parts of a decision's filter.
FILTER_WORDS = (
    gettext_noop("kind"),
    gettext_noop("host"),
    gettext_noop("least"),
    gettext_noop("most"),
    gettext_noop("state"),
    gettext_noop("decided"),
    gettext_noop("any"),
)
# The values of `undecided` and `advice` that each state has.
_STATES = {"": [(True, ASK)], "different": [(True, LEAVE)], "decided": [(False, ASK)]}


@dataclass(frozen=True)
class Filter:
    """Bulk decisions store these fields."""

    kind: str = ""
    host: str = ""
    least: int | None = None
    most: int | None = None
    state: str = ""  # "" for those to review, "different" for different pages, "decided" or "any".
    ticked: Sequence[int] = ()  # If there are any, only the clusters with these ids.

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value or name != "ticked"}

    def select(self, clustering: Clustering, sorts: bool = True) -> QuerySet[Cluster]:
        """Without `sorts`, the kind and the state are left to the caller."""
        clusters = Cluster.objects.filter(clustering=clustering)
        if sorts:
            clusters = clusters.filter(Q(*self.sorts(), _connector=Q.OR))
        if not self.kind:  # Within one kind, no two clusters have the same members.
            clusters = clusters.filter(twin=False)
        if self.ticked:
            clusters = clusters.filter(pk__in=self.ticked)
        if self.host:
            clusters = clusters.filter(host_key=host_key(self.host))
        if self.least:
            clusters = clusters.filter(size__gte=self.least)
        return clusters.filter(size__lte=self.most) if self.most else clusters

    def sorts(self) -> list[Q]:
        """Return each combination of kind and state that matches, as equalities for an index."""
        kind = Q(kind=self.kind) if self.kind else Q()
        states = [s for name, own in _STATES.items() if self.state in (name, "any") for s in own]
        # As an IN, because a bare boolean column would not use the index.
        return [kind & Q(undecided__in=[undecided], advice=advice) for undecided, advice in states]


def current_clustering(collection: Collection) -> Clustering | None:
    review = Review.objects.select_related("current").filter(collection=collection).first()
    return review.current if review else None


def decisions_under_way(collection: Collection) -> QuerySet[Decision]:
    return Decision.objects.filter(collection=collection, job__state__in=UNFINISHED)


def members_of(clustering: Clustering, clusters: Sequence[Cluster]) -> dict[int, list[int]]:
    """Return the places of each cluster's members in order, by the cluster's id."""
    home = {(c.group_key, int(key)): c for c in clusters for key in c.name_keys.split()}
    places: defaultdict[int, list[int]] = defaultdict(list)
    for group, key, place in (
        sql.members(clustering, {c.group_key for c in clusters}) if home else ()
    ):
        if (cluster := home.get((group, key))) and place <= cluster.last_place:
            places[cluster.pk].append(place)
    return {cluster.pk: sorted(places[cluster.pk]) for cluster in clusters}
