"""Tells SQLite's planner what the large tables are like.

Left to guess, it takes an index's first column to be selective. Here that column is the owner,
such as the collection, so it would read a whole collection to look up a few places.
"""

from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models import ForeignKey

_ROWS = 1_000_000


def describe_tables(app_config: AppConfig, using: str, **_: Any) -> None:
    """Write fixed figures after each migration. Measured ones would lag behind every import."""
    connection = connections[using]
    tables = [
        model._meta.db_table
        for model in app_config.get_models()
        if any(isinstance(f, ForeignKey) and not f.db_constraint for f in model._meta.fields)  # type: ignore[attr-defined]
    ]
    if connection.vendor != "sqlite" or not tables:
        return
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE sqlite_master")  # This creates the table of figures.
        for table in tables:
            cursor.execute("DELETE FROM sqlite_stat1 WHERE tbl = %s", [table])
            for _number, index, *_flags in cursor.execute(f"PRAGMA index_list({table})").fetchall():
                columns = len(cursor.execute(f"PRAGMA index_info({index})").fetchall())
                # All rows, then how many share the first column, the first two, and so on.
                figures = " ".join(map(str, [_ROWS, _ROWS, *range(columns - 1, 0, -1)]))
                cursor.execute(
                    "INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [table, index, figures]
                )
        cursor.execute("ANALYZE sqlite_master")  # And this loads it.
