"""Standing decisions, which also decide the members that come later."""

from django.db.models import Q

from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import group_keys, stored_names
from dedupsite.review.decisions.advice import apply_advice
from dedupsite.review.decisions.bulk import carry_out
from dedupsite.review.models import Action, Cluster, Clustering, Decision
from filters.rules import Rules
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import Shaper
from similarity.urls.templates import SLUG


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
        if policy.filter is not None:
            apply_advice(lease, policy, clustering.pk, clustering.last_place)
            continue
        clusters = undecided.filter(_covered_by(policy, assigner))
        carry_out(lease, policy, clustering, list(clusters))


def _covered_by(policy: Decision, assigner: Assigner) -> Q:
    if policy.kind in ("text", "page"):
        return Q(group_key=policy.group_key)
    # By the settings of its own time: a policy must not grow wider than the person made it.
    crowded = assigner.shaper.crowded if SLUG in policy.pattern else ()
    rules = Rules.from_json(assigner.clustering.rules)
    shaper, canonical = Shaper(policy.significant, rules, crowded), rules.canonical(policy.example)
    kind = KINDS[policy.kind]
    address, names = kind.shape(shaper, canonical)
    group = Q(*(("group_key", key) for key in group_keys(address, policy.kind)), _connector=Q.OR)
    return group & Q(names_key=stored_names(names)[0]) if kind.by_names else group
