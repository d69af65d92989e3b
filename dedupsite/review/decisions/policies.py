"""Standing decisions, which also decide the members that come later."""

from functools import partial

from django.db.models import Q

from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import group_key, stored_names
from dedupsite.review.decisions.advice import apply_advice
from dedupsite.review.decisions.bulk import carry_out
from dedupsite.review.decisions.traps import apply_exclusion
from dedupsite.review.models import Action, Cluster, Clustering, Decision
from filters.batches import batched
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import Shaper
from similarity.urls.templates import narrowed


def apply_policies(lease: Lease, clustering: Clustering) -> None:
    """Decide the clusters that new members have reopened, where a standing decision covers them.

    The caller takes the revisits that this leaves.
    """
    policies = Decision.objects.filter(
        collection=clustering.collection_id, standing=True, undone_at=None
    )
    assigner, undecided = (
        Assigner(clustering),
        Cluster.objects.filter(clustering=clustering, undecided=True),
    )
    # "Keep all" goes first, so that it spares its members from the others.
    for policy in sorted(policies, key=lambda p: (p.action != Action.KEEP_ALL, -p.pk)):
        if policy.action == Action.EXCLUDE:
            apply_exclusion(lease, policy)
            continue
        if policy.filter is not None:
            apply_advice(lease, policy, clustering.pk, clustering.last_place)
            continue
        clusters = list(undecided.filter(_covered_by(policy, assigner)))
        narrow = partial(_within, policy, assigner) if policy.kind == "template" else None
        carry_out(lease, policy, clustering, clusters, narrow)


def _covered_by(policy: Decision, assigner: Assigner) -> Q:
    if policy.kind in ("text", "page"):
        return Q(group_key=policy.group_key)
    kind, canonical = KINDS[policy.kind], assigner.rules.canonical(policy.example)
    assigner.drafts_of([canonical])
    # By the settings of its own time: a policy must not grow wider than the person made it.
    options = assigner.clustering.shape_options._replace(significant=policy.significant)
    shaper = Shaper(options, assigner.rules, assigner.shaper.crowded)
    address, names = kind.shape(shaper, canonical)
    group = Q(group_key=group_key(address, kind.mark))
    return group & Q(names_key=stored_names(names)[0]) if kind.by_names else group


def _within(policy: Decision, assigner: Assigner, cluster: Cluster, places: list[int]) -> list[int]:
    """A template can have taken in URLs since, which the one that was decided did not cover."""
    if cluster.pattern == policy.pattern:
        return places
    example = assigner.rules.canonical(policy.example)
    fits = narrowed(assigner.shaper, cluster.pattern, policy.pattern, example)
    return [
        place
        for some in batched(places, bulk.LONGEST_IN_LIST)
        for place, canonical in sorted(assigner.canonicals(some).items())
        if fits(canonical)
    ]
