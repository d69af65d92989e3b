"""What people decided, in the form in which it corrects the analysis."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection as Several
from collections.abc import Sequence

from django.db.models import F

from dedupsite.catalog.decisions import URLS, decided_drops, kept_by_pairs, take_back
from dedupsite.catalog.models import NO_STAND_IN, Collection, Dropped, Pair
from dedupsite.catalog.verdicts import verdicts_at
from dedupsite.db import bulk
from dedupsite.review.models import Action, Decision
from dedupsite.review.protected import picked, taken_out
from filters.batches import batched
from similarity.analysis.results import Decisions, Removal
from similarity.pages.verdicts import may_be_another_page

PLACES_PER_QUERY = 5000


def decisions_at(collection: Collection, places: Several[int]) -> Decisions:
    """Return what was decided about the URLs at these places, which are their numbers."""
    if not Decision.objects.filter(collection=collection).exists():
        return Decisions()
    keyspace, dropped, kept = collection.keyspace_id, dict[int, Removal](), set[int]()
    for some in batched(places, PLACES_PER_QUERY):
        for place, (stand_in, reason) in decided_drops(collection, some).items():
            dropped[place] = Removal(None if stand_in == NO_STAND_IN else stand_in, reason)
        kept |= kept_by_pairs(collection, some) | URLS.relied_on(keyspace, some)
    return Decisions(dropped, kept | taken_out(collection) | picked(collection).keys())


def all_decisions(collection: Collection, places: Sequence[int]) -> Decisions:
    """As `decisions_at` for the whole collection, with numbers that are positions in `places`."""
    decided = Pair.objects.filter(collection=collection).values_list("place", flat=True).distinct()
    urls = {*URLS.firsts(collection.keyspace_id, list(decided)).values()}
    dropped, kept = decisions_at(collection, urls)

    def position(place: int) -> int:
        at = bisect_left(places, place)
        return at if at < len(places) and places[at] == place else -1

    return Decisions(
        {position(p): Removal(to and position(to), why) for p, (to, why) in dropped.items()},
        set(map(position, kept)),
    )


def release_different_pages(collection: Collection, places: Several[int]) -> list[int]:
    """Keep again what a policy dropped unseen, and a later crawl shows to be a page of its own."""
    policies = Decision.objects.filter(collection=collection, action=Action.KEEP, standing=True)
    careful = policies.filter(drop_different=False, undone_at=None)
    if not (last_seen := dict(careful.values_list("pk", "last_place_seen"))):
        return []
    keyspace = collection.keyspace_id
    unseen = [
        (place, stand_in, by)
        for place, stand_in, by in bulk.rows_at(Dropped, keyspace, places, "stand_in", "decision")
        if by in last_seen and place > last_seen[by]
    ]
    verdicts = verdicts_at(keyspace, {place for drop in unseen for place in drop[:2]})
    wrong = {p: by for p, to, by in unseen if may_be_another_page(verdicts[p], verdicts[to])}
    for policy, count in Counter(wrong.values()).items():
        take_back(collection, policy, [place for place, by in wrong.items() if by == policy])
        careful.filter(pk=policy).update(dropped=F("dropped") - count)
    return list(wrong)
