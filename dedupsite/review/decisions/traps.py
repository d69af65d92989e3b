"""Excluding a trap: a standing decision, which each clustering run applies."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from dedupsite.catalog.collections import take_turn
from dedupsite.catalog.decisions import URLS, apply_choices, keep_again
from dedupsite.catalog.models import Collection, Dropped, FoundTrap, HostCounts, Url, host_key
from dedupsite.catalog.records import addresses_at, plain_urls_among
from dedupsite.db import bulk
from dedupsite.db.transactions import short_transaction
from dedupsite.jobs.lease import Lease
from dedupsite.review.analysis.decisions import own_pages_among
from dedupsite.review.analysis.drops import update_drops_with_copies
from dedupsite.review.analysis.site_job import MAX_LISTED_TRAPS
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Clustering, Decision
from dedupsite.review.protected import cleared_among, picked, taken_out
from dedupsite.review.requests import note_revisits, request_run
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
    traps = FoundTrap.objects.filter(keyspace=collection.keyspace_id)
    largest = traps.order_by("-urls", "first_place")[:MAX_LISTED_TRAPS]
    return [(key_of(own.trap), own, decided.get((own.kind, own.pattern))) for own in largest]


def has_unsearched_hosts(collection: Collection) -> bool:
    """Say whether a site is so large that only the command and the export find its traps."""
    return HostCounts.objects.filter(
        keyspace=collection.keyspace_id, searched_for_traps=False
    ).exists()


def open_traps(collections: Sequence[Collection]) -> Counter[int]:
    """Count the traps that nobody has excluded, by their collection's id."""
    ids = {collection.keyspace_id: collection.pk for collection in collections}
    excluding = Decision.objects.filter(action=Action.EXCLUDE, undone_at=None)
    decided = excluding.filter(collection__in=ids.values())
    found = FoundTrap.objects.filter(keyspace__in=ids).values_list("keyspace", "kind", "pattern")
    left = {(ids[keyspace], kind, pattern) for keyspace, kind, pattern in found}
    left.difference_update(decided.values_list("collection", "kind", "pattern") if left else ())
    return Counter(row[0] for row in left)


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


def apply_exclusion(lease: Lease, decision: Decision, clustering: Clustering) -> None:
    """What a person has kept on purpose stays, as does a page with content of its own.

    The caller takes the revisits.
    """
    before, trap = Collection.objects.get(pk=decision.collection_id), trap_of(decision)
    # Rules may have changed how its host is spelled.
    host = host_key(host_of(before.rules.canonical("/".join(trap.pattern.split("/", 3)[:3]))))
    urls = Url.objects.filter(keyspace=before.keyspace_id, host_key=host)
    applied_to = min(decision.last_place_seen, clustering.policies_applied_at)
    if 0 < applied_to < clustering.last_place and not urls.filter(place__gt=applied_to).exists():
        stand_ins = {}  # The run is for new URLs, and they are on other hosts.
    else:
        stand_ins = _caught(before, trap, urls.filter(place__lte=clustering.last_place))
    in_force = exclusions(before).filter(pk=decision.pk)
    for places in batched(stand_ins, _PLACES_A_STEP):
        with lease.step():
            collection = take_turn(before.pk).collection
            if collection.keyspace_id != before.keyspace_id or not in_force.exists():
                return
            dropped = _exclude(collection, decision, {place: stand_ins[place] for place in places})
            in_force.update(dropped=F("dropped") + dropped)
    with lease.step(advances=False):
        in_force.update(last_place_seen=clustering.last_place)


def _exclude(collection: Collection, decision: Decision, stand_ins: dict[int, int | None]) -> int:
    """Return how many URLs it dropped."""
    keyspace = collection.keyspace_id
    going = stand_ins.keys() - taken_out(collection) - picked(collection).keys()
    going -= cleared_among(collection, going) | URLS.relied_on(keyspace, going)
    going -= own_pages_among(keyspace, [place for place in going if stand_ins[place] is None])
    # A copy in a trap is excluded too, or it would come back in its representative's place.
    reclaimed = [place for place in going if stand_ins[place] is None]
    keep_again(URLS, keyspace, reclaimed)
    kept = URLS.kept_among(keyspace, going | {to for to in stand_ins.values() if to})
    by_stand_in = defaultdict[int | None, list[int]](list)
    for place in sorted(going & kept):
        if stand_ins[place] is None or stand_ins[place] in kept:
            by_stand_in[stand_ins[place]].append(place)
    reason = f"trap: {decision.kind}"
    choices = [Choice([to] if to else [], own, reason) for to, own in by_stand_in.items()]
    places = {*apply_choices(collection, decision.pk, choices)}
    note_revisits(collection, places | update_drops_with_copies(collection, places))
    drops = bulk.rows_at(Dropped, keyspace, going & kept, "decision")
    return sum(by == decision.pk for _, by in drops)


def _caught(collection: Collection, trap: Trap, urls: QuerySet[Url]) -> dict[int, int | None]:
    """Return the places of its URLs. Only those with a session's id have a stand-in."""
    rules, written = collection.rules, dict[int, str]()
    for places in batched(urls.order_by("place").values_list("place", flat=True), _PLACES_A_STEP):
        # Another request is not the same page as a GET of its URL.
        own = plain_urls_among(collection, places) if trap.kind == SESSION else places
        written |= dict(sorted(addresses_at(collection.pk, own).items()))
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
