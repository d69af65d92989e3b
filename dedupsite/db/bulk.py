"""Builds the statements that move many rows at once, for which the ORM is several times too slow.

Numbers and digests that the code made are joined into a statement; text is a parameter, or hex.
The tables are those whose primary key starts with an owner, such as a collection.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Model, QuerySet

from dedupsite.db.transactions import send
from filters.batches import batched

# MariaDB hangs up on a statement of more than 16 MB. A character takes at most 4 bytes.
_MAX_CHARACTERS = 1_000_000
_DENSE = 2
_LONGEST_IN_HEX = 50_000
LONGEST_IN_LIST = 10_000  # At twice that, MariaDB and MySQL give up the index.
_MAX_PARAMETERS = 30_000  # SQLite takes 32,766.

Row = tuple[Any, ...]


def fetch(statement: str, parameters: Sequence[object] | None = None) -> list[Any]:
    return send(statement, parameters)()


def execute(statement: str) -> int:
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return int(cursor.rowcount)


def digest_list(digests: Iterable[bytes]) -> str:
    """In order, which makes the look-up a quarter cheaper."""
    return "(x'" + "',x'".join(sorted(map(bytes.hex, digests))) + "')"


def number_lists(numbers: Iterable[int], most: int = LONGEST_IN_LIST) -> list[str]:
    """Return lists for IN, each short enough for the database to keep to an index."""
    return [f"({','.join(some)})" for some in batched([f"{n:d}" for n in numbers], most)]


def using(index: str) -> str:
    """Statistics lag behind a table that grows fast, and a wrong plan reads all of it."""
    return f"FORCE INDEX ({index})" if connection.vendor == "mysql" else ""


def union_by(index: str, queries: Sequence[QuerySet[Any, Any]]) -> tuple[str, list[object]]:
    """Return one statement, and its parameters, for filtered queries of one table by one index."""
    selects, parameters = [], list[object]()
    for query in queries:
        with suppress(EmptyResultSet):  # Django knows that a number is out of range.
            select, values = query.query.sql_with_params()
            selects.append(select.replace(" WHERE ", f" {using(index)} WHERE ", 1))
            parameters += values
    return union(selects), parameters


def union(selects: Iterable[str]) -> str:
    """Each of the statements may have its own order and limit."""
    return " UNION ALL ".join(f"SELECT * FROM ({one}) part{n}" for n, one in enumerate(selects))


def in_this_order() -> str:
    """A join that starts from its left side."""
    return "STRAIGHT_JOIN" if connection.vendor == "mysql" else "CROSS JOIN"


def rows_at(model: type[Model], owner: int, places: Collection[int], *columns: str) -> list[Any]:
    """Return the place and the columns of the owner's rows at these places, in no set order."""
    if not places:
        return []
    select = f"SELECT {', '.join(['place', *columns])} {_owned(model, owner, 'PRIMARY')} AND place"
    first, last = min(places), max(places)
    if last - first < _DENSE * len(
        places
    ):  # So dense that one range is cheaper than a look-up each.
        wanted = set(places)
        return [
            row for row in fetch(f"{select} BETWEEN {first:d} AND {last:d}") if row[0] in wanted
        ]
    return [row for some in number_lists(places) for row in fetch(f"{select} IN {some}")]


def insert(
    model: type[Model], owner: int, columns: str, rows: Sequence[Row], on_conflict: str = ""
) -> None:
    """Insert rows of numbers, bytes and strings. `columns` names them, without the owner's.

    Large bytes come as a bytearray. The largest are sent as they are: hex would double their size.
    """
    if rows:
        insert_columns(model, owner, columns, list(zip(*rows, strict=True)), on_conflict)


def insert_columns(
    model: type[Model],
    owner: int,
    names: str,
    columns: Sequence[Sequence[Any]],
    on_conflict: str = "",
) -> None:
    """As `insert`, for at least one row, given by column."""
    marks, joined, bound = [], [], []
    for column in columns:
        mark, inline = _spelling(column)
        marks.append(mark)
        if inline is None:
            bound.append(column)
        else:
            joined.append(inline)
    values = list(map(f"({owner:d},{','.join(marks)})".__mod__, zip(*joined, strict=True)))
    listed = ", ".join([_owner_column(model), *names.split()])
    start = f"INSERT INTO {model._meta.db_table} ({listed}) VALUES"
    for part in _bounded([values, *bound], 0, len(values)):
        given = list(chain.from_iterable(zip(*(column[part] for column in bound), strict=True)))
        send(f"{start} {','.join(values[part])} {on_conflict}", given or None)


def _spelling(column: Sequence[Any]) -> tuple[str, Iterable[Any] | None]:
    """Return how a statement holds the column, and its values unless they must be parameters."""
    mysql = connection.vendor == "mysql"
    match column[0]:
        case bytes():
            return "x'%s'", map(bytes.hex, column)
        # Quoting costs the driver and the server together twice as much as hex does.
        case bytearray() if mysql and max(map(len, column)) <= _MAX_CHARACTERS:
            return "x'%s'", map(bytearray.hex, column)
        case bytearray():
            return "_binary %%s" if mysql else "%%s", None
        # The driver takes ten times as long to quote a value, and the database waits meanwhile.
        case str() if mysql and max(map(len, column)) <= _LONGEST_IN_HEX:
            return "x'%s'", map(bytes.hex, map(str.encode, column))
        case str():
            return "%%s", None
        case float():
            return "%r", column
    return "%d", column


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
