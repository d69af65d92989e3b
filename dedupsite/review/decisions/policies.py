"""Standing decisions, which also decide the members that come later."""

from collections.abc import Iterator
from functools import partial

from dedupsite.db import bulk
from dedupsite.jobs.lease import Lease
from dedupsite.review import sql
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import group_key, names_from
from dedupsite.review.decisions.bulk import Narrow, carry_out
from dedupsite.review.decisions.traps import apply_exclusion
from dedupsite.review.models import Action, Cluster, Clustering, Decision
from filters.batches import batched
from similarity.urls.kinds import KINDS
from similarity.urls.shapes import Shaper, pattern_of
from similarity.urls.templates import narrowed


def apply_policies(lease: Lease, clustering: Clustering) -> None:
    """Decide the clusters that have been reopened, where a standing decision covers them.

    The caller takes the revisits that this leaves.
    """
    policies = Decision.objects.filter(
        collection=clustering.collection_id, standing=True, undone_at=None
    )
    assigner, since = Assigner(clustering), clustering.policies_applied_at
    # "Keep all" goes first, so that it spares its members from the others.
    for policy in sorted(policies, key=lambda p: (p.action != Action.KEEP_ALL, -p.pk)):
        if policy.action == Action.EXCLUDE:
            apply_exclusion(lease, policy, clustering)
            continue
        for cluster, narrow in _covered_by(policy, assigner):
            if cluster.undecided and cluster.last_place >= since:
                carry_out(lease, policy, clustering, [cluster], narrow)
    with lease.step(advances=False):
        clustering.policies_applied_at = clustering.last_place
        clustering.save(update_fields=["policies_applied_at"])


def _covered_by(policy: Decision, assigner: Assigner) -> Iterator[tuple[Cluster, Narrow | None]]:
    """Yield each cluster that has members of the policy's, with what picks those."""
    clusters = Cluster.objects.filter(clustering=assigner.clustering)
    if policy.kind in ("text", "page"):
        yield from ((cluster, None) for cluster in clusters.filter(group_key=policy.group_key))
        return
    kind, example = KINDS[policy.kind], assigner.rules.canonical(policy.example)
    assigner.drafts_of([example])
    # By the settings of its own time: a policy must not grow wider than the person made it.
    options = assigner.clustering.shape_options._replace(significant=policy.significant)
    address, names = kind.shape(Shaper(options, assigner.rules, assigner.shaper.crowded), example)
    in_group = clusters.filter(group_key=(group := group_key(address, kind.mark)), undecided=True)
    if not kind.by_names:
        yield from ((cluster, None) for cluster in in_group)
        return
    if not (
        undecided := list(in_group.filter(last_place__gte=assigner.clustering.policies_applied_at))
    ):
        return
    rows = sql.name_sets(assigner.clustering, [group])
    name_sets = {key: set(names_from(text)) for _, key, text, *_ in rows}
    own_keys = {key for key, own in name_sets.items() if own <= set(names)}
    for cluster in undecided:
        # A URL with one more parameter widens the cluster, and is itself left to a person.
        if name_sets.get(cluster.names_key, set()) >= set(names):
            pattern = pattern_of(address, names)
            yield cluster, partial(_members_within, policy, assigner, own_keys, pattern)


def _members_within(
    policy: Decision,
    assigner: Assigner,
    name_keys: set[int],
    pattern: str,
    cluster: Cluster,
    places: list[int],
) -> list[int]:
    """`pattern` is the policy's as it would be written now."""
    if not name_keys.issuperset(map(int, cluster.name_keys.split())):
        members = sql.members(assigner.clustering, [cluster.group_key])
        covered = {place for _, key, place in members if key in name_keys}
        places = [place for place in places if place in covered]
    if policy.kind != "template" or pattern == policy.pattern:
        return places
    # A template can have taken in URLs since, which the one that was decided did not cover.
    example = assigner.rules.canonical(policy.example)
    fits = narrowed(assigner.shaper, pattern, policy.pattern, example)
    return [
        place
        for some in batched(places, bulk.LONGEST_IN_LIST)
        for place, canonical in sorted(assigner.canonicals(some).items())
        if fits(canonical)
    ]
