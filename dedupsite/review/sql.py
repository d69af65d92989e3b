"""The app's hand-written SQL. Each statement reads ranges of one index."""

from collections.abc import Collection, Iterable
from typing import Any

from dedupsite.catalog.decisions import KeptSet
from dedupsite.catalog.records import pairs_of
from dedupsite.db import bulk
from dedupsite.db.cursors import Key
from dedupsite.review.models import Cluster, Clustering
from filters.batches import batched

_MOST_MERGED = 64  # With more name sets, a cluster's members are sorted instead.
_MOST_ALTERNATIVES = 200  # SQLite parses an OR to a depth of 1,000.
_LOTS = "((m.weight & 1023) << 48) | m.place"
_DRAWN = ", ".join(f"{end}({_LOTS}) & {2**48 - 1}" for end in ("MIN", "MAX"))


def shared_groups(clustering: int, after: bytes, before: bytes, limit: int) -> list[bytes]:
    """Return the next groups that have more than one member."""
    rows = bulk.fetch(
        f"SELECT group_key FROM review_member {bulk.using('PRIMARY')} "
        f"WHERE clustering_id = {clustering:d} "
        f"AND group_key > x'{after.hex()}' AND group_key < x'{before.hex()}' "
        f"GROUP BY group_key HAVING COUNT(*) > 1 ORDER BY group_key LIMIT {limit:d}"
    )
    return [group for (group,) in rows]


def name_sets(clustering: Clustering, groups: Collection[bytes]) -> list[Any]:
    """Return a row for each name set.

    It has the group, key, names, size, first and last place, weight, and two places drawn by lot.
    """
    return bulk.fetch(
        "SELECT m.group_key, m.names_key, MIN(m.names), COUNT(*), MIN(m.place), MAX(m.place), "
        f"SUM(m.weight), {_DRAWN} FROM {_members()} {_within(clustering, groups)} "
        "GROUP BY m.group_key, m.names_key"
    )


def members(clustering: Clustering, groups: Collection[bytes]) -> list[tuple[bytes, int, int]]:
    return bulk.fetch(
        f"SELECT m.group_key, m.names_key, m.place FROM {_members()} {_within(clustering, groups)}"
    )


def fetched_members(
    clustering: Clustering, groups: Collection[bytes], keyspace: int
) -> list[tuple[bytes, int, int]]:
    """As `members`, but only the URLs that have a response."""
    return bulk.fetch(
        f"SELECT m.group_key, m.names_key, m.place FROM {_members()} {bulk.in_this_order()} "
        f"catalog_urlverdict v ON v.keyspace_id = {keyspace:d} AND v.place = m.place "
        f"{_within(clustering, groups)} AND v.response_place > 0"
    )


def member_keys(
    clustering: Clustering, cluster: Cluster, cursor: Key | None, backward: bool, most: int
) -> list[Key]:
    """A source of pages: the places of one cluster's members, with each name set read in order."""
    keys = cluster.name_keys.split()
    beyond = f"AND m.place {'<' if backward else '>'} {cursor[0]:d}" if cursor else ""
    # SQLite 3.40 skips values of an IN when it can follow the index to an ORDER BY with a LIMIT.
    per_select, order = (1, "m.place") if len(keys) <= _MOST_MERGED else (10_000, "m.place + 0")
    selects = (
        f"SELECT m.place FROM {_members()} {_within(clustering, [cluster.group_key])} "
        f"AND m.names_key IN {some} AND m.place <= {cluster.last_place:d} {beyond} "
        f"ORDER BY {order} {'DESC' * backward} LIMIT {most:d}"
        for some in bulk.number_lists(map(int, keys), per_select)
    )
    return bulk.fetch(f"{bulk.union(selects)} ORDER BY place {'DESC' * backward} LIMIT {most:d}")


def dropped_counts(
    clustering: Clustering, groups: Collection[bytes], keyspace: int, kept_set: KeptSet
) -> list[tuple[bytes, int, int]]:
    """Count each name set's dropped members."""
    return bulk.fetch(
        f"SELECT m.group_key, m.names_key, COUNT(*) FROM {_members()} {bulk.in_this_order()} "
        f"{kept_set.drops_of(keyspace, 'm.place')} "
        f"{_within(clustering, groups)} GROUP BY m.group_key, m.names_key"
    )


def kept_samples(
    clustering: Clustering, groups: Collection[bytes], keyspace: int, kept_set: KeptSet
) -> list[Any]:
    """For each name set: the group, the key, and four members that are not dropped."""
    return bulk.fetch(
        f"SELECT m.group_key, m.names_key, MIN(m.place), MAX(m.place), {_DRAWN} FROM {_members()} "
        f"LEFT JOIN {kept_set.drops_of(keyspace, 'm.place')} "
        f"{_within(clustering, groups)} AND d.place IS NULL GROUP BY m.group_key, m.names_key"
    )


def approved_counts(
    clustering: Clustering, groups: Collection[bytes], keyspace: int, kept_set: KeptSet
) -> list[tuple[bytes, int, int, int, int]]:
    """Count each name set's kept members by the decision that kept them, and beside which."""
    return bulk.fetch(
        f"SELECT m.group_key, m.names_key, p.decision, p.stand_in, COUNT(*) FROM {_members()} "
        f"{bulk.in_this_order()} {pairs_of(clustering.collection_id, 'm.place')} AND p.kept "
        f"LEFT JOIN {kept_set.drops_of(keyspace, 'm.place')} "
        f"{_within(clustering, groups)} AND d.place IS NULL "
        "GROUP BY m.group_key, m.names_key, p.decision, p.stand_in"
    )


def decision_counts(
    clustering: Clustering, groups: Collection[bytes]
) -> list[tuple[bytes, int, int, int]]:
    """Count the pairs that each decision has among each name set's members."""
    return bulk.fetch(
        f"SELECT m.group_key, m.names_key, p.decision, COUNT(*) FROM {_members()} "
        f"{bulk.in_this_order()} {pairs_of(clustering.collection_id, 'm.place')} "
        f"{_within(clustering, groups)} GROUP BY m.group_key, m.names_key, p.decision"
    )


def _clusters_where(clustering: int, condition: str, index: str, columns: str) -> list[Any]:
    return bulk.fetch(
        f"SELECT {', '.join(columns.split())} FROM review_cluster {bulk.using(index)} "
        f"WHERE clustering_id = {clustering:d} AND {condition}"
    )


def clusters_of_groups(clustering: int, groups: Collection[bytes], columns: str) -> list[Any]:
    condition = f"group_key IN {bulk.digest_list(groups)}"
    return _clusters_where(clustering, condition, "cluster_by_group", columns)


def groups_larger_than(clustering: int, groups: Collection[bytes], most: int) -> set[bytes]:
    """Return the groups that have a cluster of more members than that."""
    condition = f"group_key IN {bulk.digest_list(groups)} AND size > {most:d}"
    rows = _clusters_where(clustering, condition, "cluster_by_group", "group_key")
    return {group for (group,) in rows}


def clusters_signed(clustering: int, signatures: Collection[int], columns: str) -> list[Any]:
    condition = f"signature IN ({','.join(f'{signature:d}' for signature in signatures)})"
    return _clusters_where(clustering, condition, "cluster_by_members", columns)


def delete_members(clustering: Clustering, keys: Iterable[tuple[bytes, int, int]]) -> None:
    """Each is a group, a name set and a place."""
    for some in batched(sorted(set(keys)), _MOST_ALTERNATIVES):
        rows = (
            f"(clustering_id = {clustering.pk:d} AND group_key = x'{group.hex()}' "
            f"AND names_key = {key:d} AND place = {place:d})"
            for group, key, place in some
        )
        bulk.execute(f"DELETE FROM review_member WHERE {' OR '.join(rows)}")


def crowded_among(clustering: Clustering, contexts: Iterable[bytes]) -> list[bytes]:
    return [
        context
        for some in batched(contexts, bulk.LONGEST_IN_LIST)
        for (context,) in bulk.fetch(
            f"SELECT context FROM review_crowded {bulk.using('PRIMARY')} "
            f"WHERE clustering_id = {clustering.pk:d} AND context IN {bulk.digest_list(some)}"
        )
    ]


def crowded_contexts(clustering: Clustering, first: int, last: int) -> list[tuple[bytes]]:
    """Return those contexts of the open parts at these places that have too many values in all."""
    return bulk.fetch(
        f"SELECT o.context FROM (SELECT DISTINCT context FROM review_openpart "
        f"{bulk.using('PRIMARY')} WHERE clustering_id = {clustering.pk:d} "
        f"AND place BETWEEN {first:d} AND {last:d}) c {_open_parts(clustering)} "
        "GROUP BY o.context HAVING COUNT(DISTINCT o.value_key) > MIN(o.most)"
    )


def crowded_parts(clustering: Clustering, start: bytes, limit: int) -> list[tuple[bytes, int]]:
    """Return the context and the place of the next open parts whose contexts are crowded."""
    return bulk.fetch(
        f"SELECT c.context, o.place FROM review_crowded c {bulk.using('PRIMARY')} "
        f"{_open_parts(clustering)} WHERE c.clustering_id = {clustering.pk:d} "
        f"AND c.context >= x'{start.hex()}' ORDER BY c.context LIMIT {limit:d}"
    )


def _open_parts(clustering: Clustering) -> str:
    return (
        f"{bulk.in_this_order()} review_openpart o {bulk.using('openpart_by_context')} "
        f"ON o.clustering_id = {clustering.pk:d} AND o.context = c.context"
    )


def followers_of(clustering: int, leaders: Collection[int]) -> set[int]:
    return {
        place
        for some in bulk.number_lists(leaders)
        for (place,) in bulk.fetch(
            f"SELECT place FROM review_textmatch {bulk.using('textmatch_by_leader')} "
            f"WHERE clustering_id = {clustering:d} AND leader IN {some}"
        )
    }


def settled_leaders(clustering: int, after: int, limit: int) -> list[tuple[int, bytes, bytes]]:
    """Return the next leaders that are not waiting to be matched again, with their signatures."""
    return bulk.fetch(
        f"SELECT m.place, s.simhash, s.bands FROM review_textmatch m {bulk.using('PRIMARY')} "
        f"{bulk.in_this_order()} review_signature s "
        "ON s.clustering_id = m.clustering_id AND s.place = m.place "
        "LEFT JOIN review_unmatched u ON u.clustering_id = m.clustering_id AND u.place = m.place "
        f"WHERE m.clustering_id = {clustering:d} AND m.place > {after:d} AND m.leader = m.place "
        f"AND u.place IS NULL ORDER BY m.place LIMIT {limit:d}"
    )


def _members() -> str:
    return f"review_member m {bulk.using('PRIMARY')}"


def _within(clustering: Clustering, groups: Collection[bytes]) -> str:
    return (
        f"WHERE m.clustering_id = {clustering.pk:d} AND m.group_key IN {bulk.digest_list(groups)} "
        f"AND m.place <= {clustering.last_place:d}"
    )
