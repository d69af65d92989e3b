"""Excluding a trap: a standing decision, which each clustering run applies."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import TRAP, URLS, apply_choices
from dedupsite.catalog.models import Collection, Url, host_key
from dedupsite.catalog.records import addresses_at, plain_urls_among
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.lease import Lease
from dedupsite.review.clustering.groups import cleared_among, picked, taken_out
from dedupsite.review.clustering.requests import note_revisits, request_run
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Clustering, Decision, FoundTrap
from dedupsite.review.queue.filters import current_clustering
from filters import canonical_url
from filters.batches import batched
from filters.traps import SESSION, Trap, Traps
from filters.urls.canonical import host_of
from filters.urls.fingerprints import short_key
from similarity.keep import Choice
from similarity.traps.find import session_twins

_PLACES_A_STEP = 2000
# How a record's page words the reasons that `apply_exclusion` stores.
REASONS = (
    gettext_noop("trap: calendar"),
    gettext_noop("trap: segments"),
    gettext_noop("trap: parameters"),
    gettext_noop("trap: filters"),
    gettext_noop("trap: session"),
    gettext_noop("trap: pagination"),
)


def exclusions(collection: Collection) -> QuerySet[Decision]:
    return Decision.objects.filter(collection=collection, action=Action.EXCLUDE, undone_at=None)


def trap_of(decision: Decision) -> Trap:
    return Trap(decision.kind, decision.pattern, **decision.filter or {})


def key_of(trap: Trap) -> str:
    """A run finds the traps anew. One keeps its key for as long as its bounds stay."""
    return f"{short_key(repr(tuple(trap))) % 2**48 + 1}"


def listed_traps(collection: Collection) -> list[tuple[str, FoundTrap, Decision | None]]:
    """Return each with its key and the decision that excludes it, the largest first."""
    decided = {(each.kind, each.pattern): each for each in exclusions(collection)}
    found = FoundTrap.objects.filter(clustering=current_clustering(collection)).order_by("pk")
    return [(key_of(own.trap), own, decided.get((own.kind, own.pattern))) for own in found]


def open_traps(clusterings: Sequence[Clustering]) -> Counter[int]:
    """Count the traps that nobody has excluded, by their collection's id."""
    columns = ("collection", "kind", "pattern")
    ids = [clustering.collection_id for clustering in clusterings]
    decided = Decision.objects.filter(collection__in=ids, action=Action.EXCLUDE, undone_at=None)
    found = FoundTrap.objects.filter(clustering__in=clusterings)
    left = {*found.values_list("clustering__collection", *columns[1:])}
    return Counter(row[0] for row in left.difference(decided.values_list(*columns)))


def exclude_trap(collection: Collection, key: str, user: User) -> Decision:
    """Raises Refused unless the trap is as it was seen, and not excluded yet."""
    with short_transaction():
        collection = take_turn(collection.pk).collection
        found, earlier = next(
            (row[1:] for row in listed_traps(collection) if row[0] == key), (None, None)
        )
        if found is None:
            raise Refused(_("That trap has changed since it was listed. Look at it again."))
        if earlier:
            raise Refused(_("That trap is excluded already."))
        own = {
            "kind": found.kind,
            "pattern": found.pattern,
            "filter": {"low": found.low, "high": found.high},
        }
        request_run(collection)
        return Decision.objects.create(
            collection=collection, action=Action.EXCLUDE, standing=True, user=user, **own
        )


def apply_exclusion(lease: Lease, decision: Decision) -> None:
    """What a person has kept on purpose stays. The caller takes the revisits."""
    before = Collection.objects.get(pk=decision.collection_id)
    stand_ins = _caught(before, trap_of(decision))
    for places in batched(stand_ins, _PLACES_A_STEP):
        with lease.step():
            collection = take_turn(before.pk).collection
            in_force = exclusions(collection).filter(pk=decision.pk)
            if collection.keyspace_id != before.keyspace_id or not in_force.exists():
                return
            going = URLS.kept_among(collection.keyspace_id, places) - taken_out(collection)
            going -= cleared_among(collection, going) | picked(collection).keys()
            going -= URLS.relied_on(collection.keyspace_id, going)
            by_stand_in = defaultdict[int | None, list[int]](list)
            for place in sorted(going):
                by_stand_in[stand_ins[place]].append(place)
            reason, dropped = f"{TRAP}{decision.kind}", collection.keyspace.dropped
            choices = [Choice([to] if to else [], own, reason) for to, own in by_stand_in.items()]
            note_revisits(collection, {*apply_choices(collection, decision.pk, choices)})
            collection.keyspace.refresh_from_db()
            in_force.update(dropped=F("dropped") + collection.keyspace.dropped - dropped)


def _caught(collection: Collection, trap: Trap) -> dict[int, int | None]:
    """Return the places of its URLs. Only those with a session's id have a stand-in."""
    rules, written = collection.rules, dict[int, str]()
    # Rules may have changed how its host is spelled.
    host = host_key(host_of(rules.canonical("/".join(trap.pattern.split("/", 3)[:3]))))
    urls = Url.objects.filter(keyspace=collection.keyspace_id, host_key=host).order_by("place")
    for places in batched(urls.values_list("place", flat=True), _PLACES_A_STEP):
        addresses = addresses_at(collection.pk, plain_urls_among(collection, places))
        written |= dict(sorted(addresses.items()))
    if trap.kind == SESSION:
        order = list(written)
        twins = session_twins([*map(rules.canonical, written.values())], trap.pattern)
        return {order[position]: order[twin] for position, twin in twins.items()}
    traps = Traps([trap])
    return {
        n: None
        for n, url in written.items()
        if traps.catching(rules.canonical(url)) or traps.catching(canonical_url(url))
    }
