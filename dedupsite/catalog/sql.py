"""The app's hand-written SQL: the bulk statements, for which the ORM is several times too slow.

Numbers and digests that the code made are joined into a statement; text is always a parameter.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

from dedupsite.readers import Detail

# MariaDB hangs up on a statement of more than 16 MB. A character takes at most 4 bytes.
_MAX_CHARACTERS = 1_000_000

Row = tuple[Any, ...]


def places_of(keyspace: int, fingerprints: Collection[bytes]) -> dict[bytes, int]:
    """Return the place of the first record, for those of the fingerprints that are known."""
    if not fingerprints:
        return {}
    listed = "',x'".join(map(bytes.hex, fingerprints))
    # Statistics lag behind a table that grows this fast, and a wrong plan reads all of it.
    hint = "FORCE INDEX (url_by_fingerprint)" if connection.vendor == "mysql" else ""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT fingerprint, place FROM catalog_url {hint} "
            f"WHERE keyspace_id = {keyspace:d} AND fingerprint IN (x'{listed}')"
        )
        return dict(cursor.fetchall())


def rows_at(model: type[Model], owner: int, places: Collection[int], *columns: str) -> list[Any]:
    """Return the place and the columns of the owner's rows at these places, in no set order."""
    if not places:
        return []
    table, key = model._meta.db_table, model._meta.pk_fields[0].column
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT place, {', '.join(columns)} FROM {table} WHERE {key} = {owner:d} "
            f"AND place IN ({','.join(f'{place:d}' for place in places)})"
        )
        return list(cursor.fetchall())


def url_texts(collection: int, keyspace: int, places: range) -> list[str]:
    """Return the URLs that were new at these places, as written and in order."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT r.text FROM catalog_url u JOIN catalog_record r ON r.place = u.place "
            "WHERE u.keyspace_id = %s AND r.collection_id = %s AND u.place BETWEEN %s AND %s "
            "ORDER BY u.place",
            [keyspace, collection, places[0], places[-1]],
        )
        return [text for (text,) in cursor.fetchall()]


def insert_records(
    collection: int, upload: int, first_place: int, lines: Sequence[int], texts: Sequence[str]
) -> None:
    rows = list(zip(range(first_place, first_place + len(lines)), lines, texts, strict=True))
    columns = "catalog_record (collection_id, upload_id, place, line, text)"
    _insert_with_text(columns, f"{collection:d},{upload:d},%d,%d", rows)


def insert_rejections(collection: int, rows: Sequence[tuple[int, str]]) -> None:
    columns = "catalog_rejection (collection_id, place, reason)"
    _insert_with_text(columns, f"{collection:d},%d", rows)


def insert_details(collection: int, rows: Sequence[tuple[int, Detail]]) -> None:
    columns = "catalog_recorddetail (collection_id, place, body, method, content_type, columns)"
    values = [f"({collection},{place},x'{detail.body.hex()}',%s,%s,%s)" for place, detail in rows]
    texts = [
        (d.method, d.content_type, json.dumps(d.columns, ensure_ascii=False, separators=(",", ":")))
        for _, d in rows
    ]
    sizes = [len(value) + sum(map(len, row)) for value, row in zip(values, texts, strict=True)]
    for part in _bounded(sizes):
        _insert(columns, values[part], texts=[text for row in texts[part] for text in row])


def insert_urls(keyspace: int, rows: Sequence[tuple[int, bytes, int]]) -> None:
    """Rows are (place, fingerprint, host key). A fingerprint that is already there is an error."""
    values = [f"({keyspace},{place},x'{digest.hex()}',{host})" for place, digest, host in rows]
    _insert("catalog_url (keyspace_id, place, fingerprint, host_key)", values)


def insert_duplicates(keyspace: int, rows: Sequence[tuple[int, int]]) -> None:
    values = [f"({keyspace},{place},{first})" for place, first in rows]
    _insert("catalog_duplicate (keyspace_id, place, first_place)", values)


def add_repeats(keyspace: int, counts: dict[int, int]) -> None:
    values = [f"({keyspace},{place},{count})" for place, count in sorted(counts.items())]
    ending = _adding("place", "duplicates")
    _insert("catalog_repeat (keyspace_id, place, duplicates)", values, ending)


def add_to_hosts(keyspace: int, rows: Sequence[tuple[int, int, int, str]]) -> None:
    """Rows are (host key, URLs to add, duplicates to add, name)."""
    columns = "catalog_host (keyspace_id, host_key, urls, duplicates, name)"
    ending = _adding("host_key", "urls", "duplicates")
    _insert_with_text(columns, f"{keyspace:d},%d,%d,%d", rows, ending)


def repoint(model: type[Model], owner: int, heirs: dict[int, int]) -> None:
    """In a table with a `first_place`, replace each of the keys by its value."""
    table, column = model._meta.db_table, model._meta.pk_fields[0].column
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {table} SET first_place = %s WHERE {column} = {owner:d} AND first_place = %s",
            [(heir, first) for first, heir in heirs.items()],
        )


def copy_duplicates_to_forgotten(collection: int, keyspace: int, first_place: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO catalog_forgotten (collection_id, place, first_place) "
            "SELECT %s, place, first_place FROM catalog_duplicate "
            "WHERE keyspace_id = %s AND first_place = %s",
            [collection, keyspace, first_place],
        )


def delete_some(model: type[Model], owner: int, limit: int) -> int:
    """Delete up to `limit` rows whose primary key starts with `owner`, and return how many."""
    table, column = model._meta.db_table, model._meta.pk_fields[0].column
    rows = f"FROM {table} WHERE {column} = {owner:d} LIMIT {limit:d}"
    if connection.vendor == "sqlite":
        rows = f"FROM {table} WHERE rowid IN (SELECT rowid {rows})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE {rows}")
        return int(cursor.rowcount)


def _adding(key: str, *counters: str) -> str:
    if connection.vendor == "mysql":
        sums = ", ".join(f"{name} = {name} + VALUES({name})" for name in counters)
        return f"ON DUPLICATE KEY UPDATE {sums}"
    sums = ", ".join(f"{name} = {name} + excluded.{name}" for name in counters)
    return f"ON CONFLICT (keyspace_id, {key}) DO UPDATE SET {sums}"


def _insert(
    columns: str, values: list[str], ending: str = "", texts: list[str] | None = None
) -> None:
    if values:
        with connection.cursor() as cursor:
            cursor.execute(f"INSERT INTO {columns} VALUES {','.join(values)} {ending}", texts)


def _insert_with_text(columns: str, numbers: str, rows: Sequence[Row], ending: str = "") -> None:
    """Insert rows of numbers, which `numbers` formats, followed by one text."""
    if connection.vendor == "sqlite":
        statement = f"INSERT INTO {columns} VALUES ({numbers.replace('%d', '%s')},%s) {ending}"
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)
        return
    template = f"({numbers},%%s)"
    for part in _bounded([len(row[-1]) for row in rows]):
        values = [template % row[:-1] for row in rows[part]]
        _insert(columns, values, ending, [row[-1] for row in rows[part]])


def _bounded(sizes: Sequence[int], start: int = 0) -> Iterator[slice]:
    """Split rows of these sizes into runs that each fit one statement."""
    if len(sizes) > 1 and sum(sizes) > _MAX_CHARACTERS:
        half = len(sizes) // 2
        yield from _bounded(sizes[:half], start)
        yield from _bounded(sizes[half:], start + half)
    else:
        yield slice(start, start + len(sizes))
