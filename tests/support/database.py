"""Gives the database as the migrations leave it, in a fraction of the time that they take."""

import fcntl
import hashlib
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import django
from django.db import connection, transaction

from tests.support.commands import ROOT, dedupsite

CACHE = ROOT / ".pytest_cache" / "migrated"


def migrated_database():
    """Return a SQLite file to copy. It is made again after any change to the site's source."""
    digest = hashlib.sha256(f"{django.__version__} {sqlite3.sqlite_version}".encode())
    for source in sorted((ROOT / "dedupsite").rglob("*.py")):
        digest.update(bytes(source.relative_to(ROOT)) + source.read_bytes())
    path = CACHE / f"{digest.hexdigest()}.sqlite3"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            migrate_into(path)
    return path


def migrate_into(path):
    with tempfile.TemporaryDirectory(dir=path.parent) as home:
        result = dedupsite("migrate", DEDUPSITE_HOME=home, DATABASE_URL="")
        assert result.returncode == 0, result.stderr
        with closing(sqlite3.connect(draft := Path(home, "dedupsite.sqlite3"))) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        draft.rename(path)


def read_tables():
    """Return the rows of each model's table."""
    rows = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.django_table_names(only_existing=True):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            rows[connection.ops.quote_name(table)] = list(cursor.fetchall())
    return rows


def restore_tables(rows):
    """Do what `flush` and its `post_migrate` do. As there, ids are not used again."""
    with (
        connection.constraint_checks_disabled(),
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        for table, own in rows.items():
            cursor.execute(f"DELETE FROM {table}")
            if own:
                gaps = ", ".join(["%s"] * len(own[0]))
                cursor.executemany(f"INSERT INTO {table} VALUES ({gaps})", own)
