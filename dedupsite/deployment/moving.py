"""Copies an embedded site into the MySQL database in use, whatever models are installed.

Django stores each type in SQLite in a form that MySQL takes, so rows pass through unconverted.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from filters.batches import batched_by_weight, sliced

# `migrate` fills these. Their rows give way to the source's, whose ids the other rows refer to.
_SEEDED = {
    "access.Role",
    "auth.Group",
    "auth.Group_permissions",
    "auth.Permission",
    "contenttypes.ContentType",
}
# A statement may have 16 MB, and escaping or UTF-8 can make a value four times as long.
_PIECE = 500_000

Row = tuple[Any, ...]


class MoveFailed(Exception):
    """The message names the cause. The target has gained no row."""


def move(database: Path, files: Path, copied: Callable[[str, int], None]) -> None:
    """Copy the files, and every row in one transaction. The source's data is only read.

    `copied` is told each table's name and its number of rows.
    """
    models = [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    ]
    with _sole_use(database) as source:
        _require_same_tables(source, database)
        _require_empty(models)
        if files.is_dir() and files.resolve() != Path(settings.MEDIA_ROOT).resolve():
            shutil.copytree(files, settings.MEDIA_ROOT, dirs_exist_ok=True)
        _carry_counters(source, models)  # First, because ALTER TABLE would end the transaction.
        # Rows refer to later ones, even in their own table. SQLite has checked them already.
        with connection.constraint_checks_disabled(), transaction.atomic():
            for model in models:
                copied(model._meta.db_table, _copy_table(source, model))


@contextmanager
def _sole_use(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=2, isolation_level=None)) as source:
            # This fails while any other process has the file open, and then keeps them all out.
            source.execute("PRAGMA locking_mode=EXCLUSIVE")
            source.execute("BEGIN EXCLUSIVE")
            yield source
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise MoveFailed(f"{path} is in use; stop the site and its commands first") from None
        raise MoveFailed(f"{path} cannot be read: {error}") from None


def _require_same_tables(source: sqlite3.Connection, path: Path) -> None:
    applied = set(source.execute("SELECT app, name FROM django_migrations"))
    known = set(MigrationLoader(None).disk_migrations)
    if known - applied:
        raise MoveFailed(
            f"{path} is from an older version; run `dedupsite migrate` on it, without DATABASE_URL"
        )
    if applied - known:
        raise MoveFailed(f"{path} is from a newer version; upgrade dedupsite first")


def _require_empty(models: list[type[Model]]) -> None:
    for model in models:
        if model._meta.label not in _SEEDED and model._base_manager.exists():
            raise MoveFailed(
                f"the database {connection.settings_dict['NAME']!r} already holds data, "
                f"in {model._meta.db_table}; move into an empty one"
            )


def _carry_counters(source: sqlite3.Connection, models: list[type[Model]]) -> None:
    """Keep the ids of deleted rows from being used again: loose keys and links may name them."""
    last_ids = dict(source.execute("SELECT name, seq FROM sqlite_sequence"))
    with connection.cursor() as cursor:
        for model in models:
            if last := last_ids.get(table := model._meta.db_table):
                cursor.execute(f"ALTER TABLE `{table}` AUTO_INCREMENT = {last + 1:d}")


def _copy_table(source: sqlite3.Connection, model: type[Model]) -> int:
    meta, count = model._meta, 0
    columns = ", ".join(f"`{field.column}`" for field in meta.local_concrete_fields)
    key = ", ".join(f"`{field.column}`" for field in meta.pk_fields)
    rows = source.execute(f"SELECT {columns} FROM `{meta.db_table}` ORDER BY {key}")
    try:
        with connection.cursor() as cursor:
            if meta.label in _SEEDED:
                cursor.execute(f"DELETE FROM `{meta.db_table}`")
            for batch in batched_by_weight(rows, _size, _PIECE):
                values, parameters = _values(cursor, batch)
                cursor.execute(
                    f"INSERT INTO `{meta.db_table}` ({columns}) VALUES {values}", parameters
                )
                count += len(batch)
    except DatabaseError as error:
        raise MoveFailed(
            f"nothing was moved, because {meta.db_table} could not be copied: {error.args[-1]}"
        ) from None
    return count


def _size(row: Row) -> int:
    return sum(len(value) if isinstance(value, str | bytes) else 8 for value in row)


def _values(cursor: Any, batch: list[Row]) -> tuple[str, list[Any]]:
    """Return an INSERT's list of values and its parameters. Large values are sent ahead."""
    rows, parameters = [], []
    for row in batch:
        marks = []
        for column, value in enumerate(row):
            if isinstance(value, str | bytes) and len(value) > _PIECE:
                marks.append(_send_ahead(cursor, f"@column{column}", value))
            else:
                marks.append("_binary %s" if isinstance(value, bytes) else "%s")
                parameters.append(value)
        rows.append(f"({','.join(marks)})")
    return ",".join(rows), parameters


def _send_ahead(cursor: Any, variable: str, value: str | bytes) -> str:
    """Build the value up in a variable of the session, and return the SQL that reads it."""
    data = value.encode() if isinstance(value, str) else value
    cursor.execute(f"SET {variable} = _binary ''")
    for piece in sliced(data, _PIECE):
        cursor.execute(f"SET {variable} = CONCAT({variable}, _binary %s)", [piece])
    # Past the server's limit, CONCAT gives NULL with only a warning.
    cursor.execute(f"SELECT {variable} IS NULL")
    if cursor.fetchone()[0]:
        raise DatabaseError(f"a value of {len(data):,} bytes is over max_allowed_packet")
    return f"CONVERT({variable} USING utf8mb4)" if isinstance(value, str) else variable
