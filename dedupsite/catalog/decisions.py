"""What is kept, and dropping and keeping again so that each dropped one has a kept stand-in.

URLs and documents are accounted apart, because one URL can have several documents, or none. The
caller of each function that writes holds the collection's lock.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Collection as Several
from typing import NamedTuple

from django.db.models import F

from dedupsite.catalog import sql
from dedupsite.catalog.models import (
    BY_ANALYSIS,
    NO_HOST,
    NO_STAND_IN,
    BestSpelling,
    Collection,
    DocumentKey,
    Dropped,
    DroppedDocument,
    Duplicate,
    Keyspace,
    Pair,
    Repeat,
    Route,
    SavedPair,
    Url,
)
from dedupsite.catalog.verdicts import best_spellings, delete_verdicts, note_changed_hosts
from dedupsite.db import bulk
from filters.batches import batched
from filters.urls.spelling import mask_in_prose
from similarity.keep import Choice

PAIRS_A_STEP = 3000
OVERRULES = "overrules"  # The reason of a pair that keeps a record, whatever other pairs drop it.


class KeptSet(NamedTuple):
    """`firsts` takes a keyspace and places, and maps each that counts to the first like it."""

    model: type[Dropped] | type[DroppedDocument]
    firsts: Callable[[int, Several[int]], dict[int, int]]

    def kept_among(self, keyspace: int, places: Several[int]) -> set[int]:
        """Return the places that repeat nothing, and that are not dropped."""
        firsts = {place for place, first in self.firsts(keyspace, places).items() if place == first}
        return firsts - {place for (place,) in bulk.rows_at(self.model, keyspace, firsts)}

    def drops_of(self, keyspace: int, place: str) -> str:
        """For SQL that must not load its rows: what to join, as `d`, to the column `place`."""
        return sql.drops_of(self.model, keyspace, place)

    def relied_on(self, keyspace: int, places: Several[int]) -> set[int]:
        """Return those that a decision made stand-ins, and that so cannot be excluded."""
        decided = self.model.objects.filter(keyspace=keyspace).exclude(decision=BY_ANALYSIS)
        dependants = decided.filter(stand_in__in=places)
        return set(dependants.values_list("stand_in", flat=True)) if places else set()

    def chains_from(self, keyspace: int, places: Several[int]) -> dict[int, int]:
        """Return the stand-in of each of these that is dropped, and of those stand-ins in turn."""
        links: dict[int, int] = {}
        wanted = set(places)
        while wanted:
            found = dict(bulk.rows_at(self.model, keyspace, wanted, "stand_in"))
            links |= found
            wanted = set(found.values()) - links.keys()
        return links

    def stand_ins(self, keyspace: int, places: Several[int]) -> dict[int, tuple[int, int]]:
        """For each that is dropped: the kept place that stands for it, and the decision, if any."""
        drops = bulk.rows_at(self.model, keyspace, places, "stand_in", "decision")
        links = self.chains_from(keyspace, {stand_in for _, stand_in, _ in drops})
        return {place: (end_of(links, stand_in), by) for place, stand_in, by in drops}


def end_of(links: dict[int, int], place: int) -> int:
    while place in links:
        place = links[place]
    return place


def _first_sightings(keyspace: int, places: Several[int]) -> dict[int, int]:
    urls = {place: place for (place,) in bulk.rows_at(Url, keyspace, places)}
    return urls | dict(bulk.rows_at(Duplicate, keyspace, set(places) - urls.keys(), "first_place"))


URLS = KeptSet(Dropped, _first_sightings)
DOCUMENTS = KeptSet(DroppedDocument, sql.first_documents)


class _PairRow(NamedTuple):
    place: int
    decision: int
    stand_in: int
    kept: bool
    reason: str = ""


def apply_choices(collection: Collection, decision: int, choices: Iterable[Choice]) -> list[int]:
    """Store a pair for each member, drop those that go, and return all places that it is about."""
    keyspace, pairs = collection.keyspace_id, list[_PairRow]()
    for kept, dropped, reason in choices:
        stand_in = kept[0] if kept else NO_STAND_IN
        pairs += (_PairRow(place, decision, stand_in, True) for place in kept)
        pairs += (_PairRow(place, decision, stand_in, False, reason) for place in dropped)
    drops = {pair.place: pair for pair in pairs if not pair.kept}
    pairs += [drops[d]._replace(place=url) for url, d in _urls_going_with(keyspace, drops).items()]
    _store_pairs(collection, pairs)
    # A URL stays for a later document of it that is kept.
    staying = [pair.place for pair in pairs if pair.kept]
    shielded = {first for _, first in bulk.rows_at(Duplicate, keyspace, staying, "first_place")}
    keep_again(URLS, keyspace, {*staying, *shielded})
    _put_in_force(keyspace, pairs, shielded)
    return [pair.place for pair in pairs]


def _urls_going_with(keyspace: int, documents: Several[int]) -> dict[int, int]:
    """Return the URLs that were first seen bare, and have their first document among these."""
    urls = {first for _, first in bulk.rows_at(Duplicate, keyspace, documents, "first_place")}
    bare = urls - {place for (place,) in bulk.rows_at(DocumentKey, keyspace, urls)}
    firsts = sql.first_later_documents(keyspace, bare)
    return {url: place for url, place in firsts.items() if place in documents}


def bound_to(collection: Collection, places: Several[int]) -> dict[int, int]:
    """Return the other places whose drop would take one of these along, each with that one.

    A document goes with its URL, and a URL that was first seen bare with its first document.
    """
    keyspace = collection.keyspace_id
    urls = {first: place for place, first in URLS.firsts(keyspace, places).items()}
    bare = urls.keys() - {place for (place,) in bulk.rows_at(DocumentKey, keyspace, urls)}
    documents = sql.first_later_documents(keyspace, bare)
    return urls | {place: urls[url] for url, place in documents.items()}


def later_documents(collection: Collection, documents: Several[int]) -> set[int]:
    """Return the kept documents that came later for the URLs which would go with these."""
    keyspace = collection.keyspace_id
    urls = [*documents, *_urls_going_with(keyspace, documents)]
    duplicates = Duplicate.objects.filter(keyspace=keyspace, first_place__in=urls)
    return DOCUMENTS.kept_among(keyspace, list(duplicates.values_list("place", flat=True)))


def _store_pairs(collection: Collection, pairs: Sequence[_PairRow]) -> None:
    again = bulk.or_update("collection_id, place, decision, stand_in", "kept")
    bulk.insert(Pair, collection.pk, "place decision stand_in kept reason", pairs, again)


def replay_pairs(collection: Collection, keyspace: int, after: int) -> int | None:
    """Put the next pairs in force in a new keyspace; return their last place, if there are any."""
    pairs = Pair.objects.filter(collection=collection, place__gt=after, kept=False).order_by(
        "place"
    )
    places = list(pairs.values_list("place", flat=True)[:PAIRS_A_STEP])
    if not places:
        return None
    _replay(collection, keyspace, after + 1, places[-1])
    return places[-1]


def restore_pairs(collection: Collection, saved: Sequence[SavedPair]) -> None:
    """Store these, which have been given their new places, and put them in force."""
    keyspace = collection.keyspace_id
    pairs = [_PairRow(p.place, p.decision, p.stand_in, p.kept, p.reason) for p in saved]
    _store_pairs(collection, pairs)
    places = {pair.place for pair in pairs}
    members = places.union(pair.stand_in for pair in pairs)
    urls = set(URLS.firsts(keyspace, members).values())
    for kept_set in (URLS, DOCUMENTS):
        keep_again(kept_set, keyspace, members | urls)
    note_changed_hosts(keyspace, dict(bulk.rows_at(Url, keyspace, urls, "host_key")).values())
    _replay(collection, keyspace, min(places), max(places), place__in=places)


def _replay(collection: Collection, keyspace: int, first: int, last: int, **only: set[int]) -> None:
    pairs = Pair.objects.filter(collection=collection, place__range=(first, last), **only)
    rows = pairs.order_by("place", "decision").values_list(*_PairRow._fields)
    stored = [_PairRow(*row) for row in rows]
    overruled = {pair.place for pair in stored if pair.reason == OVERRULES}
    stored = [pair for pair in stored if pair.place not in overruled]
    # Dropping these would take with them a URL that somebody chose to keep.
    shielded = sql.firsts_of_kept_duplicates(collection.pk, keyspace, first, last, OVERRULES)
    # The new rules may have made an excluded URL one with another that is a page.
    excluded = [pair.place for pair in stored if pair.stand_in == NO_STAND_IN]
    shielded |= {place for (place,) in bulk.rows_at(Repeat, keyspace, excluded)}
    _put_in_force(keyspace, stored, shielded)


def overrule(collection: Collection, decision: int, place: int) -> None:
    """Keep the record, whatever dropped it. Other decisions' pairs about it lie dormant."""
    _store_pairs(collection, [_PairRow(place, decision, place, True, OVERRULES)])
    for kept_set in (URLS, DOCUMENTS):
        _delete_drops(kept_set, collection.keyspace_id, [place])


def end_overruling(collection: Collection, decision: int) -> list[int]:
    """Put in force again what the decision overruled, and return the places that it was about."""
    places = withdraw_pairs(collection, decision)
    for place in {*places, *URLS.firsts(collection.keyspace_id, places).values()}:
        _replay(collection, collection.keyspace_id, place, place)
    return places


def _put_in_force(keyspace: int, pairs: Sequence[_PairRow], shielded: set[int]) -> None:
    drops = [pair for pair in pairs if not pair.kept]
    _drop(DOCUMENTS, keyspace, drops)
    # A document without a URL cannot stand for one in the clean list.
    if bare := _without_url(keyspace, {drop.stand_in for drop in drops}):
        bare |= _without_url(keyspace, {drop.place for drop in drops})
        drops = [drop for drop in drops if drop.place in bare or drop.stand_in not in bare]
    _drop(URLS, keyspace, [drop for drop in drops if drop.place not in shielded])


def _without_url(keyspace: int, places: set[int]) -> set[int]:
    firsts = URLS.firsts(keyspace, places)
    hosts = dict(bulk.rows_at(Url, keyspace, set(firsts.values()), "host_key"))
    return {place for place, first in firsts.items() if hosts[first] == NO_HOST}


def _drop(kept_set: KeptSet, keyspace: int, drops: Sequence[_PairRow]) -> None:
    """Drop what can safely be dropped. The other pairs lie dormant until the rules change.

    That is so where rules have made the record a duplicate, or have merged its stand-in into it.
    """
    firsts = kept_set.firsts(keyspace, {drop.stand_in for drop in drops})
    droppable = kept_set.kept_among(keyspace, [drop.place for drop in drops])
    excluded = {drop.place for drop in drops if drop.stand_in == NO_STAND_IN}
    needed = kept_set.relied_on(keyspace, excluded) | set(firsts.values())
    links, rows = kept_set.chains_from(keyspace, firsts.values()), []
    for place, decision, stand_in, *_ in drops:
        if stand_in == NO_STAND_IN:
            safe = place not in needed
        else:
            safe = stand_in in firsts and end_of(links, firsts[stand_in]) not in (
                place,
                NO_STAND_IN,
            )
        if safe and place in droppable:
            droppable.remove(place)
            links[place] = firsts.get(stand_in, NO_STAND_IN)
            rows.append((place, links[place], decision))
    bulk.insert(kept_set.model, keyspace, "place stand_in decision", rows)
    _count(kept_set, keyspace, len(rows))


def withdraw_pairs(collection: Collection, decision: int) -> list[int]:
    """Delete some of a decision's pairs, and return their places: none once all are gone."""
    SavedPair.objects.filter(keyspace=collection.keyspace_id, decision=decision).delete()
    pairs = Pair.objects.filter(collection=collection, decision=decision)
    places = list(pairs.order_by("place").values_list("place", flat=True)[:PAIRS_A_STEP])
    if places:
        take_back(collection, decision, places)
    return places


def take_back(collection: Collection, decision: int, places: Several[int]) -> None:
    """Undo what the decision did at these places."""
    Pair.objects.filter(collection=collection, decision=decision, place__in=places).delete()
    for kept_set in (URLS, DOCUMENTS):
        _delete_drops(kept_set, collection.keyspace_id, places, decision=decision)


def keep_again(kept_set: KeptSet, keyspace: int, places: Several[int]) -> None:
    """Take back what the analysis dropped at these places. What a decision dropped stays so."""
    _delete_drops(kept_set, keyspace, places, decision=BY_ANALYSIS)


def _delete_drops(kept_set: KeptSet, keyspace: int, places: Several[int], **only: int) -> None:
    for some in batched(places, PAIRS_A_STEP):
        rows = kept_set.model.objects.filter(keyspace=keyspace, place__in=some, **only)
        _count(kept_set, keyspace, -rows.delete()[0])


def set_analysis_drops(
    kept_set: KeptSet, keyspace: int, places: Several[int], stand_ins: Mapping[int, int]
) -> set[int]:
    """Make these the analysis's only drops among the places, and return those that changed.

    A drop is left out if a decision has made one there, or if nothing would stand for it.
    """
    rows = bulk.rows_at(kept_set.model, keyspace, places, "stand_in", "decision")
    outdated = {p for p, to, by in rows if by == BY_ANALYSIS and stand_ins.get(p) != to}
    keep_again(kept_set, keyspace, outdated)
    taken = {place for place, _, _ in rows} - outdated
    missing = {place: to for place, to in stand_ins.items() if place not in taken}
    targets = set(missing.values()) - {NO_STAND_IN}
    present = {*kept_set.firsts(keyspace, targets).values(), NO_STAND_IN}
    links, added = kept_set.chains_from(keyspace, targets), []
    for place, stand_in in sorted(missing.items()):
        if stand_in in present and end_of(links, stand_in) != place:
            links[place] = stand_in
            added.append((place, stand_in, BY_ANALYSIS))
    bulk.insert(kept_set.model, keyspace, "place stand_in decision", added)
    _count(kept_set, keyspace, len(added))
    return outdated.union(place for place, _, _ in added)


def decided_drops(collection: Collection, places: Several[int]) -> dict[int, tuple[int, str]]:
    """For each of the URLs that a decision dropped: its stand-in, and the reason for reports."""
    rows = bulk.rows_at(Dropped, collection.keyspace_id, places, "stand_in", "decision")
    drops = {place: (stand_in, by) for place, stand_in, by in rows if by != BY_ANALYSIS}
    pairs = bulk.rows_at(Pair, collection.pk, drops, "decision", "reason")
    reasons = {(place, by): reason for place, by, reason in pairs}
    return {
        place: (stand_in, decision_reason(by, reasons.get((place, by), "")))
        for place, (stand_in, by) in drops.items()
    }


def decided_texts(collection: Collection) -> set[int]:
    """Return the records whose document a decision dropped, with those that repeat them."""
    keys = DocumentKey.objects.filter(keyspace=collection.keyspace_id)
    drops = DroppedDocument.objects.filter(keyspace=collection.keyspace_id)
    decided = drops.exclude(decision=BY_ANALYSIS).values("place")
    digests = keys.filter(place__in=decided).values("digest")
    return set(keys.filter(digest__in=digests).values_list("place", flat=True))


def decision_reason(decision: int, evidence: str) -> str:
    named = f"decision {decision}"
    return f"{mask_in_prose(evidence)} ({named})" if evidence else named


def kept_by_pairs(collection: Collection, urls: Several[int]) -> set[int]:
    """Return the URLs that a decision kept, in any of their records."""
    rows = bulk.rows_at(Pair, collection.pk, urls, "kept")
    later = sql.urls_with_kept_duplicates(collection.pk, collection.keyspace_id, urls)
    return later.union(place for place, kept in rows if kept)


def listed_among(keyspace: int, places: Several[int]) -> set[int]:
    """Return the records that are on the clean list: each kept URL's best spelling and routes."""
    kept = URLS.kept_among(keyspace, places)
    later = dict(bulk.rows_at(BestSpelling, keyspace, places, "first_place"))
    later.update(bulk.rows_at(Route, keyspace, places, "first_place"))
    firsts_kept = URLS.kept_among(keyspace, set(later.values()))
    listed = {place for place, first in later.items() if first in firsts_kept}
    return kept - best_spellings(keyspace, kept).keys() | listed


def release(collection: Collection, places: Sequence[int]) -> list[int]:
    """Let go of places that are being erased or forgotten, and return those kept again.

    What stood in for a dropped one takes over its dependants. Those of a kept one are kept again.
    """
    pairs = Pair.objects.filter(collection=collection)
    keyspace = collection.keyspace_id
    delete_verdicts(keyspace, places)
    pairs.filter(place__in=places).delete()
    beside = pairs.filter(stand_in__in=places, kept=True)
    no_longer_kept = list(beside.values_list("place", flat=True))
    beside.delete()
    released = {*_release(URLS, collection, places), *_release(DOCUMENTS, collection, places)}
    pairs.filter(stand_in__in=places).delete()
    # No decision stands between these and their verdicts any more.
    urls = URLS.firsts(keyspace, released.union(no_longer_kept)).values()
    note_changed_hosts(keyspace, dict(bulk.rows_at(Url, keyspace, {*urls}, "host_key")).values())
    return sorted(released)


def _release(kept_set: KeptSet, collection: Collection, places: Sequence[int]) -> list[int]:
    keyspace = collection.keyspace_id
    dropped = kept_set.model.objects.filter(keyspace=keyspace)
    links = dict(dropped.filter(place__in=places).values_list("place", "stand_in"))
    gone, _ = dropped.filter(place__in=places).delete()

    dependants = dropped.filter(stand_in__in=places)
    relied_on = set(dependants.values_list("stand_in", flat=True).distinct())
    heirs = {place: end_of(links, place) for place in relied_on & links.keys()}
    bulk.repoint(kept_set.model, keyspace, "stand_in", heirs)
    pairs = Pair.objects.filter(collection=collection, stand_in__in=heirs)
    moving = pairs.values_list("place", "decision", "stand_in", "reason")
    _store_pairs(
        collection, [_PairRow(p, decision, heirs[s], False, why) for p, decision, s, why in moving]
    )

    released = list(dependants.values_list("place", flat=True))
    dependants.delete()
    _count(kept_set, keyspace, -gone - len(released))
    return released


def _count(kept_set: KeptSet, keyspace: int, more: int) -> None:
    if more and kept_set is URLS:
        Keyspace.objects.filter(pk=keyspace).update(dropped=F("dropped") + more)
