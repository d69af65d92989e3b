"""The app's hand-written SQL."""

import json
from collections.abc import Callable, Collection, Sequence

from django.db.models import Model

from dedupsite.catalog.models import (
    BY_ANALYSIS,
    NO_HOST,
    DocumentKey,
    Dropped,
    Duplicate,
    Host,
    Record,
    RecordDetail,
    Rejection,
    Repeat,
    Url,
)
from dedupsite.db import bulk
from dedupsite.db.transactions import send
from dedupsite.readers import Detail
from filters.batches import batched


def places_of(keyspace: int, fingerprints: Collection[bytes]) -> dict[bytes, int]:
    """Return the place of the first record, for those of the fingerprints that are known."""
    return ask_places_of(keyspace, fingerprints)()


def ask_places_of(keyspace: int, fingerprints: Collection[bytes]) -> Callable[[], dict[bytes, int]]:
    """As `places_of`, for a pipeline: the function waits for the answer."""
    if not fingerprints:
        return dict
    rows = send(
        f"SELECT fingerprint, place FROM catalog_url {bulk.using('url_by_fingerprint')} "
        f"WHERE keyspace_id = {keyspace:d} AND fingerprint IN {bulk.digest_list(fingerprints)}"
    )
    return lambda: dict(rows())


def drops_of(model: type[Model], keyspace: int, place: str) -> str:
    return f"{model._meta.db_table} d ON d.keyspace_id = {keyspace:d} AND d.place = {place}"


def pairs_of(collection: int, place: str) -> str:
    """What to join, as `p`, to the column `place` for the pairs that decisions have stored."""
    table = f"catalog_pair p {bulk.using('PRIMARY')}"
    return f"{table} ON p.collection_id = {collection:d} AND p.place = {place}"


def url_texts(
    collection: int, keyspace: int, places: range, with_dropped: bool
) -> list[tuple[int, str]]:
    """Return the URLs that were new at these places, as written and in order, with their places."""
    drops = "" if with_dropped else f"LEFT JOIN {drops_of(Dropped, keyspace, 'u.place')}"
    return bulk.fetch(
        f"SELECT u.place, r.text FROM catalog_url u {bulk.in_this_order()} catalog_record r "
        f"ON r.collection_id = {collection:d} AND r.place = u.place {drops} "
        f"WHERE u.keyspace_id = {keyspace:d} AND u.place BETWEEN {places[0]:d} AND {places[-1]:d} "
        f"{'' if with_dropped else 'AND d.place IS NULL'} ORDER BY u.place"
    )


def urls_on_hosts(
    keyspace: int, hosts: Collection[int], after: int, last: int, limit: int | None = None
) -> list[int]:
    """With a limit there must be one host, whose next URLs come in order."""
    rest = "" if limit is None else f"ORDER BY place LIMIT {limit:d}"
    return [
        place
        for some in bulk.number_lists(hosts)
        for (place,) in bulk.fetch(
            f"SELECT place FROM catalog_url {bulk.using('url_by_host')} "
            f"WHERE keyspace_id = {keyspace:d} AND host_key IN {some} "
            f"AND place > {after:d} AND place <= {last:d} {rest}"
        )
    ]


def duplicates_of(keyspace: int, urls: Collection[int], last: int) -> list[tuple[int, int]]:
    """Return the place of each of their duplicates up to `last`, with that of its URL."""
    return [
        row
        for some in bulk.number_lists(urls)
        for row in bulk.fetch(
            f"SELECT place, first_place FROM catalog_duplicate {bulk.using('duplicate_by_first')} "
            f"WHERE keyspace_id = {keyspace:d} AND first_place IN {some} AND place <= {last:d}"
        )
    ]


def hosts_at(
    collection: int, keyspace: int, first: int, last: int, only_fetched_duplicates: bool
) -> set[int]:
    """Return the hosts of the URLs and of the duplicates in a range of places."""
    between, then = f"BETWEEN {first:d} AND {last:d}", bulk.in_this_order()
    fetched = f"{then} catalog_response r ON r.collection_id = {collection:d} AND r.place = d.place"
    rows = bulk.fetch(
        f"SELECT host_key + 0 FROM catalog_url {bulk.using('PRIMARY')} "
        f"WHERE keyspace_id = {keyspace:d} AND place {between} UNION "
        f"SELECT u.host_key FROM catalog_duplicate d {bulk.using('PRIMARY')} "
        f"{fetched * only_fetched_duplicates} {then} catalog_url u "
        "ON u.keyspace_id = d.keyspace_id AND u.place = d.first_place "
        f"WHERE d.keyspace_id = {keyspace:d} AND d.place {between}"
    )
    return {host for (host,) in rows}


def count_verdicts(keyspace: int) -> list[tuple[str, str, str, int]]:
    """Count the URLs that have a verdict, by their fate, its reason and their kind.

    The fate is "dropped" or "kept" by the analysis, "decided" away, or "spared" by a decision.
    """
    return bulk.fetch(
        f"SELECT CASE WHEN d.decision = {BY_ANALYSIS:d} THEN 'dropped' "
        "WHEN d.place IS NOT NULL THEN 'decided' WHEN v.stand_in = v.place THEN 'kept' "
        "ELSE 'spared' END AS fate, v.reason, v.kind, COUNT(*) "
        f"FROM catalog_urlverdict v LEFT JOIN {drops_of(Dropped, keyspace, 'v.place')} "
        f"WHERE v.keyspace_id = {keyspace:d} GROUP BY fate, v.reason, v.kind "
        "ORDER BY v.reason, v.kind"
    )


def count_probable_copies(keyspace: int, limit: int | None = None) -> list[tuple[int, int]]:
    """For each pattern of the kept ones, return their number and the place of one.

    With a limit, it stops after that many URLs.
    """
    # Two ranges, since `<> 0` would read the whole index.
    ranges = " UNION ALL ".join(
        f"SELECT v.copy_pattern, v.place FROM catalog_urlverdict v "
        f"{bulk.using('verdict_by_pattern')} LEFT JOIN {drops_of(Dropped, keyspace, 'v.place')} "
        f"WHERE v.keyspace_id = {keyspace:d} AND v.copy_pattern {sign} 0 AND d.place IS NULL"
        for sign in "<>"
    )
    rest = "" if limit is None else f"LIMIT {limit:d}"
    return bulk.fetch(
        f"SELECT COUNT(*), MIN(place) FROM ({ranges} {rest}) copies GROUP BY copy_pattern"
    )


def urls_of_kind(keyspace: int, kind: str, low: int, high: int) -> set[int]:
    rows = bulk.fetch(
        f"SELECT place FROM catalog_urlverdict {bulk.using('verdict_by_kind')} "
        f"WHERE keyspace_id = {keyspace:d} AND kind = %s AND place BETWEEN {low:d} AND {high:d}",
        [kind],
    )
    return {place for (place,) in rows}


def count_kept_except_bare_urls(collection: int, keyspace: int) -> int:
    """Count those with a verdict, the requests, and the documents that have no URL."""
    drops = f"LEFT JOIN {drops_of(Dropped, keyspace, 'u.place')}"
    kept = f"WHERE u.keyspace_id = {keyspace:d} AND d.place IS NULL"
    ((count,),) = bulk.fetch(
        f"SELECT COUNT(*) FROM (SELECT u.place FROM catalog_urlverdict u {drops} {kept} UNION "
        f"SELECT u.place FROM catalog_url u {drops} {kept} AND u.host_key = {NO_HOST:d} UNION "
        f"SELECT u.place FROM catalog_recorddetail r {bulk.in_this_order()} catalog_url u "
        f"ON u.place = r.place {drops} {kept} AND r.collection_id = {collection:d} "
        "AND (r.method <> 'GET' OR LENGTH(r.body) > 0)) counted"
    )
    return int(count)


def urls_holding(
    collection: int,
    keyspace: int,
    low: int,
    high: int,
    hosts: Sequence[int],
    texts: Sequence[str],
) -> list[int]:
    """Return the URLs in a range of places that are on one of the hosts, and hold one of the texts.

    Without hosts or without texts, any will do.
    """
    urls = f"catalog_url u {bulk.using('url_by_host' if hosts else 'PRIMARY')}"
    records = f"catalog_record r {bulk.using('PRIMARY')}"
    where = [f"u.keyspace_id = {keyspace:d}"]
    where += [f"u.host_key IN {some}" for some in bulk.number_lists(hosts)]
    tables, leading, (holds, values) = [urls], "u", _holds("r.text", texts)
    if texts:
        where += [
            f"r.collection_id = {collection:d} AND r.place = u.place",
            holds,
        ]
        tables, leading = ([urls, records], "u") if hosts else ([records, urls], "r")
    rows = bulk.fetch(
        f"SELECT u.place FROM {f' {bulk.in_this_order()} '.join(tables)} "
        f"WHERE {leading}.place BETWEEN {low:d} AND {high:d} AND {' AND '.join(where)}",
        values or None,
    )
    return [place for (place,) in rows]


def urls_with_duplicates_holding(
    collection: int,
    keyspace: int,
    low: int,
    high: int,
    hosts: Sequence[int],
    texts: Sequence[str],
) -> list[int]:
    """As `urls_holding`, for the URLs that have a duplicate which holds one of the texts."""
    tables = [
        f"catalog_duplicate d {bulk.using('duplicate_by_first')}",
        f"catalog_record r {bulk.using('PRIMARY')}",
    ]
    holds, values = _holds("r.text", texts)
    where = [f"d.keyspace_id = {keyspace:d} AND r.collection_id = {collection:d}"]
    where += ["r.place = d.place", holds]
    if hosts:
        tables.insert(0, f"catalog_url u {bulk.using('url_by_host')}")
        where += [f"u.keyspace_id = {keyspace:d} AND d.first_place = u.place"]
        where += [f"u.host_key IN {some}" for some in bulk.number_lists(hosts)]
    rows = bulk.fetch(
        f"SELECT DISTINCT d.first_place FROM {f' {bulk.in_this_order()} '.join(tables)} "
        f"WHERE {'u.place' if hosts else 'd.first_place'} BETWEEN {low:d} AND {high:d} "
        f"AND {' AND '.join(where)}",
        values,
    )
    return [place for (place,) in rows]


def urls_answering(
    collection: int, keyspace: int, low: int, high: int, texts: Sequence[str]
) -> list[int]:
    """Return the URLs in a range with a response, theirs or a duplicate's, that holds a text."""
    responses, then = f"catalog_response r {bulk.using('PRIMARY')}", bulk.in_this_order()
    holds, values = _holds("r.facts", texts)
    holds = f"r.collection_id = {collection:d} AND {holds}"
    between = f"BETWEEN {low:d} AND {high:d}"
    rows = bulk.fetch(
        f"SELECT u.place FROM {responses} {then} catalog_url u WHERE r.place {between} "
        f"AND {holds} AND u.keyspace_id = {keyspace:d} AND u.place = r.place UNION ALL "
        f"SELECT d.first_place FROM catalog_duplicate d {bulk.using('duplicate_by_first')} "
        f"{then} {responses} WHERE d.keyspace_id = {keyspace:d} AND d.first_place {between} "
        f"AND r.place = d.place AND {holds}",
        values * 2,
    )
    return [place for (place,) in rows]


def _holds(column: str, texts: Sequence[str]) -> tuple[str, list[str]]:
    """LOWER takes most of the time, so it is spared where a text has no case or a row no escape."""
    escaped = [text for text in texts if "%" in text]
    plain = [text for text in texts if "%" not in text]
    lowered = f"INSTR(LOWER({column}), %s)"
    tests = [f"INSTR({column}, %s)" if text == text.upper() else lowered for text in plain]
    if escaped:
        tests.append(f"(INSTR({column}, %s) AND ({' OR '.join([lowered] * len(escaped))}))")
    return f"({' OR '.join(tests)})", [*plain, "%", *escaped] if escaped else plain


def texts_with(collection: int, digests: Collection[bytes]) -> dict[bytes, int]:
    """Return the text's number, for those of the digests that are known."""
    if not digests:
        return {}
    return dict(
        bulk.fetch(
            f"SELECT digest, place FROM catalog_text {bulk.using('text_by_digest')} "
            f"WHERE collection_id = {collection:d} AND digest IN {bulk.digest_list(digests)}"
        )
    )


def first_documents(keyspace: int, places: Collection[int]) -> dict[int, int]:
    """For those of the places that have a document, return the first with that URL and text."""
    digests = dict(bulk.rows_at(DocumentKey, keyspace, places, "digest"))
    firsts = document_places(keyspace, set(digests.values()))
    return {place: firsts.get(digest, place) for place, digest in digests.items()}


def document_places(keyspace: int, digests: Collection[bytes]) -> dict[bytes, int]:
    """Return the place of the first document, for those of the keys that are known."""
    firsts: dict[bytes, int] = {}
    for some in batched(digests, bulk.LONGEST_IN_LIST):
        firsts.update(
            bulk.fetch(
                "SELECT digest, MIN(place) "
                f"FROM catalog_documentkey {bulk.using('document_by_digest')} "
                f"WHERE keyspace_id = {keyspace:d} "
                f"AND digest IN {bulk.digest_list(some)} "
                "GROUP BY keyspace_id, digest"
            )
        )
    return firsts


def first_later_documents(keyspace: int, urls: Collection[int]) -> dict[int, int]:
    """For those of the URLs whose duplicates have documents, return the earliest one's place."""
    return {
        url: place
        for some in bulk.number_lists(urls)
        for url, place in bulk.fetch(
            "SELECT d.first_place, MIN(d.place) "
            f"FROM catalog_duplicate d {bulk.using('duplicate_by_first')} {bulk.in_this_order()} "
            "catalog_documentkey k ON k.keyspace_id = d.keyspace_id AND k.place = d.place "
            f"WHERE d.keyspace_id = {keyspace:d} AND d.first_place IN {some} GROUP BY d.first_place"
        )
    }


def documents_with(collection: int, texts: Collection[int]) -> dict[int, int]:
    """Return the text of each place that has one of these."""
    return {
        place: text
        for some in bulk.number_lists(texts)
        for place, text in bulk.fetch(
            f"SELECT place, text FROM catalog_document {bulk.using('document_by_text')} "
            f"WHERE collection_id = {collection:d} AND text IN {some}"
        )
    }


def delete_unused_texts(collection: int, texts: Collection[int]) -> None:
    for some in bulk.number_lists(texts):
        bulk.execute(
            f"DELETE FROM catalog_text WHERE collection_id = {collection:d} AND place IN {some} "
            "AND NOT EXISTS (SELECT 1 FROM catalog_document d "
            f"WHERE d.collection_id = {collection:d} AND d.text = catalog_text.place)"
        )


def firsts_of_kept_duplicates(
    collection: int, keyspace: int, first: int, last: int, overruling: str
) -> set[int]:
    """Return the places in a range that have a duplicate which decisions kept, and none dropped.

    A pair with the reason `overruling` keeps it in spite of the others.
    """
    rows = bulk.fetch(
        f"SELECT d.first_place FROM {_duplicates_with_pairs(collection, keyspace)} "
        f"AND d.first_place BETWEEN {first:d} AND {last:d} "
        "GROUP BY d.first_place, d.place HAVING MIN(p.kept) = 1 OR MAX(p.reason = %s) = 1",
        [overruling],
    )
    return {place for (place,) in rows}


def urls_with_kept_duplicates(collection: int, keyspace: int, urls: Collection[int]) -> set[int]:
    return {
        place
        for some in bulk.number_lists(urls)
        for (place,) in bulk.fetch(
            f"SELECT d.first_place FROM {_duplicates_with_pairs(collection, keyspace)} "
            f"AND d.first_place IN {some} AND p.kept"
        )
    }


def _duplicates_with_pairs(collection: int, keyspace: int) -> str:
    return (
        f"catalog_duplicate d {bulk.using('duplicate_by_first')} {bulk.in_this_order()} "
        f"{pairs_of(collection, 'd.place')} WHERE d.keyspace_id = {keyspace:d}"
    )


def insert_records(
    collection: int, upload: int, first_place: int, lines: Sequence[int], texts: Sequence[str]
) -> None:
    places = range(first_place, first_place + len(lines))
    columns: list[Sequence[object]] = [[upload] * len(lines), places, lines, texts]
    bulk.insert_columns(Record, collection, "upload_id place line text", columns)


def insert_rejections(collection: int, rows: Sequence[tuple[int, str]]) -> None:
    bulk.insert(Rejection, collection, "place reason", rows)


def insert_details(collection: int, details: Sequence[tuple[int, Detail]]) -> None:
    as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    rows = [(place, d.body, d.method, d.content_type, as_json(d.columns)) for place, d in details]
    bulk.insert(RecordDetail, collection, "place body method content_type columns", rows)


def insert_urls(keyspace: int, rows: Sequence[tuple[int, bytes, int]]) -> None:
    """A fingerprint that is already there is an error."""
    bulk.insert(Url, keyspace, "place fingerprint host_key", rows)


def insert_duplicates(keyspace: int, rows: Sequence[tuple[int, int]]) -> None:
    bulk.insert(Duplicate, keyspace, "place first_place", rows)


def add_repeats(keyspace: int, counts: dict[int, int]) -> None:
    adding = bulk.or_update("keyspace_id, place", "duplicates", adding=True)
    bulk.insert(Repeat, keyspace, "place duplicates", sorted(counts.items()), adding)


def add_to_hosts(keyspace: int, rows: Sequence[tuple[int, int, int, str]]) -> None:
    adding = bulk.or_update("keyspace_id, host_key", "urls duplicates", adding=True)
    bulk.insert(Host, keyspace, "host_key urls duplicates name", sorted(rows), adding)


def urls_last_seen_before(keyspace: int, first: int, last: int, before: int) -> list[int]:
    """Return the URLs in a range of places that have no duplicate at `before` or later."""
    rows = bulk.fetch(
        f"SELECT u.place FROM catalog_url u {bulk.using('PRIMARY')} "
        f"WHERE u.keyspace_id = {keyspace:d} AND u.place BETWEEN {first:d} AND {last:d} "
        f"AND NOT EXISTS (SELECT 1 FROM catalog_duplicate d {bulk.using('duplicate_by_first')} "
        f"WHERE d.keyspace_id = {keyspace:d} AND d.first_place = u.place AND d.place >= {before:d})"
    )
    return [place for (place,) in rows]


def texts_by_host(collection: int, first: int, last: int) -> list[tuple[int, int]]:
    """Count the texts up to `last`, for each host that has one from `first` on."""
    hosts = bulk.fetch(
        f"SELECT DISTINCT host_key FROM catalog_text {bulk.using('PRIMARY')} "
        f"WHERE collection_id = {collection:d} AND place BETWEEN {first:d} AND {last:d}"
    )
    return [
        row
        for some in bulk.number_lists(host for (host,) in hosts)
        for row in bulk.fetch(
            f"SELECT host_key, COUNT(*) FROM catalog_text {bulk.using('text_by_host')} "
            f"WHERE collection_id = {collection:d} AND host_key IN {some} AND place <= {last:d} "
            "GROUP BY host_key"
        )
    ]
