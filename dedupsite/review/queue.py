"""The queue of clusters, and their members."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Greatest
from django.utils.translation import gettext_noop

from dedupsite.catalog.models import Collection
from dedupsite.catalog.verdicts import host_key
from dedupsite.jobs.models import UNFINISHED
from dedupsite.review import sql
from dedupsite.review.models import Action, Cluster, Clustering, Decision, Review

_MOST_COUNTED = 10_000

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


@dataclass(frozen=True)
class Filter:
    """Bulk decisions store these fields."""

    kind: str = ""
    host: str = ""
    least: int | None = None
    most: int | None = None
    state: str = ""  # "" for undecided, "decided" or "any".

    def select(self, clustering: Clustering) -> QuerySet[Cluster]:
        clusters = Cluster.objects.filter(clustering=clustering)
        # Within one kind, no two clusters have the same members.
        clusters = of_kind(clusters, self.kind) if self.kind else clusters.filter(twin=False)
        if self.state != "any":
            # As an IN, because a bare boolean column would not use the index.
            clusters = clusters.filter(undecided__in=[not self.state])
        if self.host:
            clusters = clusters.filter(host_key=host_key(self.host))
        if self.least:
            clusters = clusters.filter(size__gte=self.least)
        return clusters.filter(size__lte=self.most) if self.most else clusters


def of_kind(clusters: QuerySet[Cluster], kind: str) -> QuerySet[Cluster]:
    return clusters.filter(
        Q(kind=kind) | Q(also_template=True) if kind == "template" else Q(kind=kind)
    )


def current_clustering(collection: Collection) -> Clustering | None:
    review = Review.objects.select_related("current").filter(collection=collection).first()
    return review.current if review else None


def decisions_under_way(collection: Collection) -> QuerySet[Decision]:
    return Decision.objects.filter(collection=collection, job__state__in=UNFINISHED)


def keep_all_decisions(ids: set[int]) -> set[int]:
    """Return those of the decisions that said "not duplicates"."""
    decisions = Decision.objects.filter(pk__in=ids, action=Action.KEEP_ALL)
    return set(decisions.values_list("pk", flat=True))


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


class Tally(NamedTuple):
    clusters: int
    surplus: int  # What keeping one of each would drop at most: clusters of two kinds can overlap.
    capped: bool


def tally(clusters: QuerySet[Cluster]) -> Tally:
    """Count up to a limit, beyond which counting would slow the page down."""
    counted = clusters.order_by("-size", "-id").values("kept")[: _MOST_COUNTED + 1]
    sums = counted.aggregate(count=Count("*"), surplus=Sum(Greatest(F("kept") - 1, 0), default=0))
    return Tally(min(sums["count"], _MOST_COUNTED), sums["surplus"], sums["count"] > _MOST_COUNTED)
