"""Brings Django and the database up for the commands that need them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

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

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import say
from filters.lazy import loading

if TYPE_CHECKING:
    from dedupsite.catalog.models import Collection, Upload


@contextmanager
def database(migrate: bool = True) -> Iterator[None]:
    """Set Django up and apply pending migrations. Models can be imported only inside the block."""
    with _plain_errors():
        from dedupsite.catalog.collections import CollectionBusy, CollectionUnusable
        from dedupsite.catalog.records import ExportFailed

        _migrate(allowed=migrate)
        try:
            yield
        except CollectionBusy:
            raise CommandFailed(
                "the collection's rules are being changed; try again after that"
            ) from None
        except (CollectionUnusable, ExportFailed) as error:
            raise CommandFailed(str(error)) from None


def run_django_command(words: list[str]) -> None:
    with _plain_errors():
        if words[0] not in {*get_commands(), "help", "version"}:
            raise CommandFailed(f"there is no command {words[0]!r} (see --help)")
        if words[0] in ("createsuperuser", "changepassword"):
            _migrate()
        execute_from_command_line(["dedupsite", *words])


def database_file() -> dict[str, str | None]:
    """For `outputs`, inside `database`."""
    embedded = connection.vendor == "sqlite"
    return {"the database": connection.settings_dict["NAME"] if embedded else None}


def existing_collection(name: str) -> Any:
    """Return the collection, with its totals."""
    from dedupsite.catalog.collections import validate_name
    from dedupsite.catalog.models import Collection

    validate_name(name)
    if collection := Collection.objects.named(name).with_totals().first():
        return collection
    raise CommandFailed(
        f"there is no collection {name!r} in the {connection.display_name} database"
    )


def existing_upload(collection: "Collection", number_or_name: str) -> "Upload":
    uploads = list(collection.uploads.order_by("pk"))
    found = [upload for upload in uploads if str(upload.pk) == number_or_name]
    found = found or [upload for upload in uploads if upload.name == number_or_name]
    found = found or [each for each in uploads if os.path.basename(each.name) == number_or_name]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f"{upload.pk} ({upload.name})" for upload in found or uploads[-10:])
    if found:
        raise CommandFailed(
            f"the collection has several uploads named {number_or_name!r}: {choices}; give a number"
        )
    raise CommandFailed(
        f"the collection has no upload {number_or_name!r}; the latest are {choices or 'none'}"
    )


@contextmanager
def _plain_errors() -> Iterator[None]:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dedupsite.settings"
    try:
        with loading():
            django.setup()
        yield
    except (ImproperlyConfigured, CommandError) as error:
        raise CommandFailed(str(error)) from None
    except ValidationError as error:
        raise CommandFailed(error.messages[0]) from None
    except (OperationalError, InterfaceError) as error:
        raise CommandFailed(f"the database cannot be used: {error.args[-1]}") from None


def _migrate(allowed: bool = True) -> None:
    from django.db.migrations.executor import MigrationExecutor

    # Commands that start together on an empty database must not both create its tables.
    with (settings.HOME / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if not allowed:
                raise CommandFailed("the database is not up to date; run `dedupsite migrate` first")
            say("Preparing the database.")
            call_command("migrate", verbosity=0, interactive=False, skip_checks=False)
