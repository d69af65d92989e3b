"""System checks that `migrate` runs before it creates a table."""

from collections.abc import Sequence
from typing import Any

from django.core import checks
from django.db import connection


def check_character_set(databases: Sequence[str] | None = None, **_: Any) -> list[checks.Error]:
    if not databases or connection.vendor != "mysql":
        return []
    with connection.cursor() as cursor:
        cursor.execute("SELECT @@character_set_database, DATABASE()")
        character_set, name = cursor.fetchone()
    if character_set == "utf8mb4":
        return []
    return [
        checks.Error(
            f"The database stores text as {character_set}, which cannot hold every URL.",
            hint=f"Run: ALTER DATABASE `{name}` CHARACTER SET utf8mb4",
            id="catalog.E001",
        )
    ]
