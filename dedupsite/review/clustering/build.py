"""Forms the clusters of groups from their distinct name sets, and writes those that changed."""

from collections import Counter, defaultdict
from collections.abc import Collection as Several
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import F

from dedupsite.catalog.decisions import KeptSet
from dedupsite.catalog.models import NO_HOST, Collection, Dropped, DroppedDocument, Pair, host_key
from dedupsite.catalog.records import text_numbers
from dedupsite.db import bulk
from dedupsite.review import sql
from dedupsite.review.clustering.assign import Assigner
from dedupsite.review.clustering.groups import (
    KIND_OF,
    KINDS,
    REPEATING,
    TEXT,
    kept_set_of,
    names_from,
    stored_names,
)
from dedupsite.review.clustering.verdicts import Evidence, evidence_of
from dedupsite.review.models import ASK, LEAVE, Cluster, Clustering, Decision
from filters.batches import batched
from filters.urls.canonical import host_of
from filters.urls.fingerprints import short_key
from similarity.urls import kinds
from similarity.urls.params import gather
from similarity.urls.shapes import own_shape, pattern_of

GROUPS_A_STEP = 2000
_SAMPLES = 3
_CHANGING = (
    "name_keys representative samples size signature kept cleared undecided last_decision pairs "
    "advice different"
)

Key = tuple[bytes, int]  # A group and a name set.


class Formed(NamedTuple):
    name_keys: list[int]
    representative: int
    samples: str
    size: int
    signature: int
    counting: int  # The members, less the documents that only repeat another.


def form(clustering: Clustering, groups: Several[bytes]) -> dict[Key, Formed]:
    """Return the groups' clusters, each under its maximal name set. It needs no lock."""
    by_group: defaultdict[bytes, dict[tuple[str, ...], Any]] = defaultdict(dict)
    for group, key, names, *figures in sql.name_sets(clustering, groups):
        by_group[group][names_from(names)] = (key, *figures)
    formed = {}
    for group, sets in by_group.items():
        for joined in gather(sets).values():
            keys, sizes, firsts, lasts, weights, *drawn = zip(
                *map(sets.__getitem__, joined), strict=True
            )
            if (size := sum(sizes)) > 1:
                samples = _samples({*firsts, *lasts, *drawn[0], *drawn[1]}, firsts[0])
                signature = short_key(f"{size} {min(firsts)} {max(lasts)} {int(sum(weights))}")
                repeats = sets[REPEATING][1] if group.endswith(TEXT) and REPEATING in sets else 0
                formed[group, keys[0]] = Formed(
                    list(keys), firsts[0], samples, size, signature, size - repeats
                )
    return formed


def write(
    collection: Collection, assigner: Assigner, groups: Several[bytes], formed: dict[Key, Formed]
) -> None:
    """Bring the groups' rows in line with what was formed and decided, under the lock."""
    clustering = assigner.clustering
    rows = sql.clusters_of_groups(clustering.pk, groups, f"group_key names_key id {_CHANGING}")
    stored = {(group, key): (pk, tuple(values)) for group, key, pk, *values in rows}
    states = _states(collection, clustering, formed)
    evidence = _evidence(collection, clustering, formed)
    partly_dropped = {
        key: formed[key]
        for key, (kept, _, undecided, *_) in states.items()
        if undecided and kept < formed[key].counting
    }
    formed = formed | _with_kept_samples(collection, clustering, partly_dropped)
    changed, signatures = {}, set()
    for key, cluster in formed.items():
        name_keys = " ".join(map(str, cluster.name_keys))
        state = states.get(key, (cluster.counting, 0, cluster.counting > 1, 0, 0))
        kept, _, undecided, *_ = state
        different, distinct = evidence.get(key, (0, 0)) if undecided else (0, 0)
        advice = LEAVE if distinct >= kept > 1 and clustering.purpose != "endpoints" else ASK
        values = (name_keys, *cluster[1:-1], *state, advice, different)
        if key not in stored or stored[key][1] != values:
            changed[key] = values
            signatures.add(cluster.signature)
    gone = stored.keys() - formed.keys()
    signatures.update(stored[key][1][4] for key in (*gone, *changed) if key in stored)
    for pks in batched([stored[key][0] for key in gone], GROUPS_A_STEP):
        Cluster.objects.filter(pk__in=pks).delete()

    # A cluster's pattern never changes, so only a new one needs its representative's text.
    named = _names(assigner, {key: formed[key].representative for key in changed.keys() - stored})
    upserts = []
    for key, values in changed.items():
        if key not in stored and key not in named:
            continue  # Its upload is being removed, after which all is clustered again.
        kind, (pattern, host) = KIND_OF[key[0][-1:]], named.get(key, ("", 0))
        upserts.append((*key, kind, pattern, host, False, clustering.last_place, *values))
    bulk.insert(
        Cluster,
        clustering.pk,
        f"group_key names_key kind pattern host_key twin last_place {_CHANGING}",
        upserts,
        bulk.or_update("clustering_id, group_key, names_key", f"last_place {_CHANGING}"),
    )
    _mark_twins(clustering, signatures)
    if changed or gone:
        Clustering.objects.filter(pk=clustering.pk).update(changes=F("changes") + 1)


def refresh(collection: Collection, assigner: Assigner, groups: Iterable[bytes]) -> None:
    """Form and write at once, for a caller that holds the lock already."""
    for some in batched(sorted(groups), GROUPS_A_STEP):
        write(collection, assigner, some, form(assigner.clustering, some))


def _names(assigner: Assigner, representatives: dict[Key, int]) -> dict[Key, tuple[str, int]]:
    """Return each cluster's pattern and host. A cluster of texts has an excerpt for a pattern."""
    canonicals = assigner.canonicals(set(representatives.values()))
    assigner.drafts_of(canonicals.values())
    documents = {place for (group, _), place in representatives.items() if group.endswith(TEXT)}
    starts: dict[int, str] = {}
    if texts := text_numbers(assigner.clustering.collection_id, documents):
        from dedupsite.review.clustering.boilerplate import excerpts  # It loads NumPy.

        by_text = excerpts(assigner.clustering, set(texts.values()))
        starts = {place: by_text[text] for place, text in texts.items() if text in by_text}
    named = {}
    for key, place in representatives.items():
        kind, url = KIND_OF[key[0][-1:]], canonicals.get(place)
        host = host_key(host_of(url)) if url else NO_HOST
        if kind == "text" and place in starts:
            named[key] = (starts[place], host)
        elif kind != "text" and url:
            shape = own_shape if kind == "page" else kinds.KINDS[kind].shape
            named[key] = (pattern_of(*shape(assigner.shaper, url)), host)
    return named


def _homes(formed: dict[Key, Formed]) -> dict[Key, Key]:
    """Return the cluster of each name set."""
    return {(group, key): (group, top) for (group, top), c in formed.items() for key in c.name_keys}


def _with_kept_samples(
    collection: Collection, clustering: Clustering, formed: dict[Key, Formed]
) -> dict[Key, Formed]:
    """A person decides about the members that are left, and so must see those."""
    home, left = _homes(formed), defaultdict[Key, set[int]](set)
    for kept_set, groups in _groups_by_kept_set(formed).items():
        for group, key, *places in sql.kept_samples(
            clustering, groups, collection.keyspace_id, kept_set
        ):
            if (group, key) in home:
                left[home[group, key]].update(places)
    return {
        key: formed[key]._replace(samples=_samples(places, formed[key].representative))
        for key, places in left.items()
    }


def _samples(places: set[int], representative: int) -> str:
    return " ".join(map(str, sorted(places - {representative})[:_SAMPLES]))


def _groups_by_kept_set(formed: dict[Key, Formed]) -> dict[KeptSet, set[bytes]]:
    groups: defaultdict[KeptSet, set[bytes]] = defaultdict(set)
    for group, _ in formed:
        groups[kept_set_of(KIND_OF[group[-1:]])].add(group)
    return groups


def _evidence(
    collection: Collection, clustering: Clustering, formed: dict[Key, Formed]
) -> dict[Key, Evidence]:
    if not (formed and clustering.has_responses):
        return {}
    home = _homes(formed)
    members = {key: [cluster.representative] for key, cluster in formed.items()}
    texts = {group for group, _ in formed if group.endswith(TEXT)}
    urls = {group for group, _ in formed} - texts
    rows = sql.members(clustering, texts) if texts else []
    rows += sql.fetched_members(clustering, urls, collection.keyspace_id) if urls else []
    for group, key, place in sorted(rows):
        if (group, key) in home:
            members[home[group, key]].append(place)
    return evidence_of(collection, members)


def _states(
    collection: Collection, clustering: Clustering, formed: dict[Key, Formed]
) -> dict[Key, tuple[int, int, bool, int, int]]:
    """Return each cluster's `kept`, `cleared`, `undecided`, `last_decision` and `pairs`.

    It needs no person if one is left, or if one decision kept all that are left side by side.
    That holds whichever cluster the decision was about, so nobody is asked about them twice.
    """
    decided = Pair.objects.filter(collection=collection).exists()
    drops = (
        model.objects.filter(keyspace=collection.keyspace_id)
        for model in (Dropped, DroppedDocument)
    )
    if not (formed and (decided or any(rows.exists() for rows in drops))):
        return {}
    home = _homes(formed)
    pairs: defaultdict[Key, Counter[int]] = defaultdict(Counter)
    counts = sql.decision_counts(clustering, {g for g, _ in formed}) if decided else ()
    for group, key, decision, count in counts:
        if (group, key) in home:
            pairs[home[group, key]][decision] += count
    repeating = stored_names(REPEATING)[0]
    home = {key: top for key, top in home.items() if (key[0][-1:], key[1]) != (TEXT, repeating)}
    kept = Counter({key: cluster.counting for key, cluster in formed.items()})
    approved: defaultdict[Key, Counter[tuple[int, int]]] = defaultdict(Counter)
    for kept_set, groups in _groups_by_kept_set(formed).items():
        scope = (clustering, groups, collection.keyspace_id, kept_set)
        for group, key, count in sql.dropped_counts(*scope):
            if (group, key) in home:
                kept[home[group, key]] -= count
        for group, key, decision, beside, count in sql.approved_counts(*scope) if decided else ():
            if (group, key) in home:
                approved[home[group, key]][decision, beside] += count
    clearing = Decision.objects.keeping_all(
        {by for counts in approved.values() for by, _ in counts}
    )
    return {
        key: (
            left,
            max([0, *(count for (by, _), count in approved[key].items() if by in clearing)]),
            left > max([1, *approved[key].values()]),
            max(pairs[key], default=0),
            pairs[key].total(),
        )
        for key, left in kept.items()
    }


def _mark_twins(clustering: Clustering, signatures: set[int]) -> None:
    flips: dict[bool, list[int]] = {True: [], False: []}
    for some in batched(sorted(signatures), GROUPS_A_STEP):
        rows = sql.clusters_signed(clustering.pk, some, "signature kind id twin")
        rows.sort(key=lambda row: (row[0], KINDS.index(row[1])))
        for _, alike in groupby(rows, key=lambda row: row[0]):
            for rank, (_, _, pk, twin) in enumerate(alike):
                if twin != (rank > 0):
                    flips[rank > 0].append(pk)
    for twin, pks in flips.items():
        for some in batched(pks, GROUPS_A_STEP):
            Cluster.objects.filter(pk__in=some).update(twin=twin)
