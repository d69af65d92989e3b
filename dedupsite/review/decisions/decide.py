"""Deciding about one cluster, for the site and the API alike. `bulk` has the larger work."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db.models import F
from django.utils.translation import gettext as _

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import apply_choices, later_documents
from dedupsite.catalog.models import Collection
from dedupsite.catalog.records import addresses_at, text_numbers, without_text
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.control import enqueue
from dedupsite.review import sql
from dedupsite.review.analysis.drops import update_drops
from dedupsite.review.clustering import build
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.text_groups import leaders_of, text_group
from dedupsite.review.decisions.versions import Refused, unchanged_members
from dedupsite.review.models import ASK, Action, Cluster, Clustering, Decision, Review
from dedupsite.review.protected import picked, taken_out
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.requests import request_revisit
from similarity.keep import Choice, choose

MOST_KEPT = 1000
AT_ONCE = 2000  # A decision about more members than this runs as a job.
_MOST_REFRESHED = 20_000


def decide(
    decision: Decision,
    cluster_id: int,
    version: str,
    place: int | None = None,
) -> list[Decision]:
    """Save the decision and carry it out, if the cluster is still as the person saw it.

    `place` is that of the member that was chosen or is taken out. Pages known to differ are a
    reason to refuse, unless the decision may `drop_different`. Raises ValidationError, Refused or
    CollectionBusy, and then changes nothing. Returns the earlier decisions whose picks it kept too.
    """
    check_valid(decision, place)
    with short_transaction():
        collection = take_turn(decision.collection_id).collection
        cluster = current_cluster(collection, cluster_id)
        large = cluster.size > AT_ONCE
        members = unchanged_members(collection, cluster, version, place, large)
        check_spares_pages(decision, cluster.different)
        _save(decision, cluster, place)
        spared: list[Decision] = []
        if place and decision.action == Action.TAKE_OUT:
            apply_choices(collection, decision.pk, [Choice([place], [])])
            refresh_clusters(collection, [place], moved=True)
        elif large:
            start_job(decision, cluster.clustering, cluster.pk, cluster.pk)
        else:
            out = taken_out(collection)
            left = [member for member in members if member not in out]
            preferred = [place or cluster.representative, cluster.representative]
            picks = picked(collection, beside=decision)
            choice = choose(left, decision.kept_of(len(left)), preferred, picks)
            if decision.action == Action.KEEP:
                spared = [picks[kept] for kept in choice.kept[decision.keep :]]
            places = store_choices(collection, decision, [(cluster, choice)], [cluster.pk])
            refresh_clusters(collection, sorted({*members, *places}))
    return spared


def check_valid(decision: Decision, place: int | None) -> None:
    """The site's buttons can make only the first two faults, so the rest name the API's fields."""
    action = decision.action
    if not 1 <= decision.keep <= MOST_KEPT:
        raise ValidationError(_("Say how many to keep, from 1 to %d.") % MOST_KEPT)
    one_only = place is not None or decision.standing
    if decision.filter is not None and one_only:
        raise ValidationError(_("That decision can be made only about one cluster."))
    if decision.keep > 1 and (action != Action.KEEP or place):
        raise ValidationError("`keep` goes only with the action keep, and without `member`")
    if action == Action.KEEP_ALL and place:
        raise ValidationError("keep_all takes no `member`")
    if action == Action.TAKE_OUT and (decision.standing or not place):
        raise ValidationError("take_out needs a `member`, and cannot be `standing`")


def check_spares_pages(decision: Decision, different: int) -> None:
    if different and decision.action == Action.KEEP and not decision.drop_different:
        raise Refused(
            _("Some of these are different pages. To drop them, tick “Drop different pages too”.")
        )


def current_cluster(collection: Collection, cluster_id: int) -> Cluster:
    clustering = current_clustering(collection)
    cluster = Cluster.objects.filter(clustering=clustering, pk=cluster_id).first()
    if clustering is None or cluster is None:
        raise Refused(_("That cluster has been regrouped since the page was loaded."))
    cluster.clustering = clustering
    return cluster


def _save(decision: Decision, cluster: Cluster, place: int | None) -> None:
    decision.kind, decision.pattern = cluster.kind, cluster.pattern
    decision.group_key, decision.names_key = cluster.group_key, cluster.names_key
    decision.significant = cluster.clustering.significant
    decision.last_place_seen = cluster.clustering.last_place
    if cluster.kind == "text":
        decision.place = place
    else:
        places = {cluster.representative, place or cluster.representative}
        if len(urls := addresses_at(decision.collection_id, places)) < len(places):
            raise Refused(
                _("That cluster has changed since the page was loaded. Look at it again.")
            )
        decision.example, decision.member = urls[cluster.representative], urls.get(place or 0, "")
    decision.save()


def store_choices(
    collection: Collection,
    decision: Decision,
    choices: Sequence[tuple[Cluster, Choice]],
    finished: Sequence[int],
) -> list[int]:
    """Apply them in the catalog, and return the places that they are about.

    `finished` has the ids of the clusters whose last members these are.
    """
    real = [choice for _, choice in choices if choice.dropped or len(choice.kept) > 1]
    documents = {p: c for c, choice in choices if c.kind == "text" for p in choice.dropped}
    saved = [Choice([place], []) for place in _other_versions(collection, documents)]
    places = apply_choices(collection, decision.pk, real + saved)
    places += update_drops(collection, places)
    Cluster.objects.filter(pk__in=finished).update(undecided=False, advice=ASK, different=0)
    Decision.objects.filter(pk=decision.pk).update(
        clusters=F("clusters") + len(finished),
        dropped=F("dropped") + sum(len(choice.dropped) for choice in real),
    )
    return places


def _other_versions(collection: Collection, dropped_from: dict[int, Cluster]) -> list[int]:
    """Return the kept documents that the URLs of dropped ones have outside their clusters.

    Keeping these saves a URL that gave an error page at first, and its own page later.
    """
    if not dropped_from:
        return []
    others = later_documents(collection, dropped_from) - dropped_from.keys()
    if not (others := others - without_text(collection.pk, others)):
        return []
    texts = text_numbers(collection.pk, others)
    leaders = leaders_of(next(iter(dropped_from.values())).clustering, set(texts.values()))
    # A large cluster's further members are dropped in a later step.
    groups = {cluster.group_key for cluster in dropped_from.values()}
    return [place for place, n in texts.items() if text_group(leaders.get(n, n)) not in groups]


def refresh_clusters(collection: Collection, places: Sequence[int], moved: bool = False) -> None:
    """Bring the clusters of a few places up to date at once, but leave huge groups to a run.

    The caller holds the lock.
    """
    if not places:
        return
    review = Review.objects.select_related("current", "active_job").get(collection=collection)
    crowded: set[bytes] = set()
    if review.current:
        assigner = Assigner(review.current)
        if moved:
            assigner.reassign(collection, places)
        groups = assigner.groups_of(places)
        crowded = sql.groups_larger_than(review.current.pk, groups, _MOST_REFRESHED)
        build.refresh(collection, assigner, groups - crowded)
    # A run that is under way may have read these places already.
    if moved or crowded or (review.active_job and review.active_job.unfinished):
        request_revisit(collection, places, moved)


def start_job(decision: Decision, clustering: Clustering, first: int, last: int) -> None:
    ids = {"decision_id": decision.pk, "clustering_id": clustering.pk, "first": first, "last": last}
    decision.job = enqueue(
        "decide", decision.collection.name, ids | {"seen": clustering.last_place}
    )
    decision.save(update_fields=["job"])
