"""Builds the statements that move many rows at once, for which the ORM is several times too slow.

Numbers and digests that the code made are joined into a statement; text is always a parameter.
The tables are those whose primary key starts with an owner, such as a collection.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model

# MariaDB hangs up on a statement of more than 16 MB. A character takes at most 4 bytes.
_MAX_CHARACTERS = 1_000_000
_MAX_PARAMETERS = 30_000  # SQLite takes 32,766.

Row = tuple[Any, ...]


def fetch(statement: str) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return list(cursor.fetchall())


def execute(statement: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return int(cursor.rowcount)


def digest_list(digests: Iterable[bytes]) -> str:
    return "(x'" + "',x'".join(map(bytes.hex, digests)) + "')"


def number_lists(numbers: Iterable[int]) -> list[str]:
    """Return lists for IN, each short enough for the database to keep to an index."""
    listed = [f"{number:d}" for number in numbers]
    return [f"({','.join(listed[n : n + 10_000])})" for n in range(0, len(listed), 10_000)]


def using(index: str) -> str:
    """Statistics lag behind a table that grows fast, and a wrong plan reads all of it."""
    return f"FORCE INDEX ({index})" if connection.vendor == "mysql" else ""


def in_this_order() -> str:
    """A join that starts from its left side."""
    return "STRAIGHT_JOIN" if connection.vendor == "mysql" else "CROSS JOIN"


def rows_at(model: type[Model], owner: int, places: Collection[int], *columns: str) -> list[Any]:
    """Return the place and the columns of the owner's rows at these places, in no set order."""
    if not places:
        return []
    select = f"SELECT {', '.join(['place', *columns])} {_owned(model, owner, 'PRIMARY')} AND place"
    first, last = min(places), max(places)
    if last - first < 2 * len(places):  # So dense that one range is cheaper than a look-up each.
        wanted = set(places)
        return [
            row for row in fetch(f"{select} BETWEEN {first:d} AND {last:d}") if row[0] in wanted
        ]
    return [row for some in number_lists(places) for row in fetch(f"{select} IN {some}")]


def insert(
    model: type[Model], owner: int, columns: str, rows: Sequence[Row], on_conflict: str = ""
) -> None:
    """Insert rows of numbers, bytes and strings. `columns` names them, without the owner's.

    Large bytes come as a bytearray, and are sent as they are: in hex they would be twice the size.
    """
    if not rows:
        return
    names = ", ".join([_owner_column(model), *columns.split()])
    blob = "_binary %%s" if connection.vendor == "mysql" else "%%s"
    forms = {bytes: "x'%s'", bytearray: blob, str: "%%s", float: "%r"}
    marks = ",".join(forms.get(type(value), "%d") for value in rows[0])
    joined: list[Iterable[Any]] = []
    texts: list[Sequence[str]] = []
    for column in zip(*rows, strict=True):
        if isinstance(column[0], str | bytearray):
            texts.append(column)
        else:
            joined.append(map(bytes.hex, column) if isinstance(column[0], bytes) else column)
    values = list(map(f"({owner:d},{marks})".__mod__, zip(*joined, strict=True)))
    with connection.cursor() as cursor:
        for part in _bounded([values, *texts], 0, len(rows)):
            given = [text for row in zip(*(t[part] for t in texts), strict=True) for text in row]
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({names}) VALUES {','.join(values[part])} "
                f"{on_conflict}",
                given or None,
            )


def or_skip(model: type[Model]) -> str:
    """For `insert`: leave a row that is there already. Unlike INSERT IGNORE, it hides no error."""
    if connection.vendor == "mysql":
        return "ON DUPLICATE KEY UPDATE {0} = {0}".format(_owner_column(model))
    return "ON CONFLICT DO NOTHING"


def or_update(key: str, columns: str, adding: bool = False) -> str:
    """For `insert`: replace, or add to, these columns of the row that has the key already."""
    mysql = connection.vendor == "mysql"
    changes = ", ".join(
        f"{name} = {f'{name} + ' * adding}{f'VALUES({name})' if mysql else f'excluded.{name}'}"
        for name in columns.split()
    )
    return (
        f"{'ON DUPLICATE KEY UPDATE' if mysql else f'ON CONFLICT ({key}) DO UPDATE SET'} {changes}"
    )


def repoint(model: type[Model], owner: int, column: str, successors: Mapping[int, int]) -> None:
    """In one column, replace each of the keys by its value."""
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {model._meta.db_table} SET {column} = %s "
            f"WHERE {_owner_column(model)} = {owner:d} AND {column} = %s",
            [(new, old) for old, new in successors.items()],
        )


def delete_at(model: type[Model], owner: int, places: Iterable[int]) -> None:
    for some in number_lists(places):
        execute(f"DELETE {_owned(model, owner)} AND place IN {some}")


def delete_some(model: type[Model], owner: int, limit: int) -> int:
    """Delete up to `limit` of the owner's rows, and return how many."""
    rows = f"{_owned(model, owner)} LIMIT {limit:d}"
    if connection.vendor == "sqlite":
        rows = f"FROM {model._meta.db_table} WHERE rowid IN (SELECT rowid {rows})"
    return execute(f"DELETE {rows}")


def _owner_column(model: type[Model]) -> str:
    return next(f"{field.name}_id" for field in model._meta.fields if field.is_relation)


def _owned(model: type[Model], owner: int, index: str = "") -> str:
    table = f"{model._meta.db_table} {index and using(index)}"
    return f"FROM {table} WHERE {_owner_column(model)} = {owner:d}"


def _bounded(columns: list[Sequence[str]], start: int, end: int) -> Iterator[slice]:
    """Split the rows into runs that each fit one statement."""
    size = sum(sum(map(len, column[start:end])) for column in columns)
    parameters = (end - start) * (len(columns) - 1)
    if end - start > 1 and (size > _MAX_CHARACTERS or parameters > _MAX_PARAMETERS):
        yield from _bounded(columns, start, (start + end) // 2)
        yield from _bounded(columns, (start + end) // 2, end)
    else:
        yield slice(start, end)
