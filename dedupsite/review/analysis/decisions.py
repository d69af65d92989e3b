"""What people decided, in the form in which it corrects the analysis."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection as Several
from collections.abc import Sequence
from typing import Any

from django.db.models import F

from dedupsite.catalog.decisions import URLS, decided_drops, decided_texts, kept_by_pairs, take_back
from dedupsite.catalog.models import NO_STAND_IN, Collection, Dropped, Pair, UrlVerdict
from dedupsite.catalog.verdicts import verdicts_at
from dedupsite.db import bulk
from dedupsite.review.models import Action, Decision, Review
from dedupsite.review.protected import picked, taken_out
from filters.batches import batched
from similarity.analysis.results import Decisions, Removal
from similarity.analysis.sites import Options
from similarity.pages.kinds import CONTENT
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
    dropped, kept, _ = decisions_at(collection, urls)

    def position(place: int) -> int:
        at = bisect_left(places, place)
        return at if at < len(places) and places[at] == place else -1

    return Decisions(
        {position(p): Removal(to and position(to), why) for p, (to, why) in dropped.items()},
        set(map(position, kept)),
        set(map(position, decided_texts(collection))) - {-1},
    )


def judging(collection: Collection, places: Sequence[int], **_: Any) -> tuple[Options, Decisions]:
    """Return what an analysis of these records needs in order to find their documents."""
    review = Review.objects.filter(collection=collection).first() or Review()
    options = Options(collection.rules, "content", review.prefer, review.shape_options)
    return options, all_decisions(collection, places)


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
    return _take_back(collection, wrong)


def own_pages_among(keyspace: int, places: Several[int]) -> set[int]:
    """Return the URLs that stand for a content page which the analysis left out of the traps."""
    columns = "page", "kind", "is_trapped", "content", "title"
    return {
        place
        for place, page, kind, is_trapped, *known in bulk.rows_at(
            UrlVerdict, keyspace, places, *columns
        )
        if page == place and kind == CONTENT and any(known) and not is_trapped
    }


def release_own_pages(collection: Collection, places: Several[int]) -> list[int]:
    """Keep again what a trap's exclusion took, and a later crawl shows to have content."""
    exclusions = Decision.objects.filter(
        collection=collection, action=Action.EXCLUDE, undone_at=None
    )
    if not (in_force := set(exclusions.values_list("pk", flat=True))):
        return []
    drops = bulk.rows_at(Dropped, collection.keyspace_id, places, "stand_in", "decision")
    excluded = {place: by for place, to, by in drops if by in in_force and to == NO_STAND_IN}
    own = own_pages_among(collection.keyspace_id, excluded)
    return _take_back(collection, {place: excluded[place] for place in own})


def _take_back(collection: Collection, decisions: dict[int, int]) -> list[int]:
    """`decisions` has the one that dropped each place."""
    for decision, count in Counter(decisions.values()).items():
        take_back(
            collection, decision, [place for place, by in decisions.items() if by == decision]
        )
        Decision.objects.filter(pk=decision).update(dropped=F("dropped") - count)
    return list(decisions)
