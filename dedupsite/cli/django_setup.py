"""Brings Django and the database up for the commands that need them."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import (
    CommandError,
    call_command,
    execute_from_command_line,
    get_commands,
)
from django.db import InterfaceError, OperationalError, connection

from dedupsite.cli.errors import CommandFailed

if TYPE_CHECKING:
    from dedupsite.catalog.models import Collection


@contextmanager
def database() -> Iterator[None]:
    """Set Django up and apply pending migrations. Models can be imported only inside the block."""
    with _plain_errors():
        _migrate()
        yield


def run_django_command(words: list[str]) -> None:
    with _plain_errors():
        if words[0] not in {*get_commands(), "help", "version"}:
            raise CommandFailed(f"there is no command {words[0]!r} (see --help)")
        if words[0] in ("createsuperuser", "changepassword"):
            _migrate()
        execute_from_command_line(["dedupsite", *words])


def existing_collection(name: str) -> "Collection":
    from dedupsite.catalog.collections import validate_name
    from dedupsite.catalog.models import Collection

    validate_name(name)
    if collection := Collection.objects.named(name).with_totals().first():
        return collection
    raise CommandFailed(
        f"there is no collection {name!r} in the {connection.display_name} database"
    )


def warn_of_partial_uploads(collection: "Collection") -> None:
    for upload in collection.uploads.partial():
        print(
            f"Warning: the upload {upload.name!r} stopped midway, and the {upload.new:,} URLs "
            "that it did store count as seen.",
            file=sys.stderr,
        )


@contextmanager
def _plain_errors() -> Iterator[None]:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dedupsite.settings"
    try:
        django.setup()
        yield
    except (ImproperlyConfigured, CommandError) as error:
        raise CommandFailed(str(error)) from None
    except ValidationError as error:
        raise CommandFailed(error.messages[0]) from None
    except (OperationalError, InterfaceError) as error:
        raise CommandFailed(f"the database cannot be used: {error.args[-1]}") from None


def _migrate() -> None:
    from django.db.migrations.executor import MigrationExecutor

    # Commands that start together on an empty database must not both create its tables.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            print("Preparing the database.", file=sys.stderr)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=False)
