"""System checks for mistakes in setting a site up."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core import checks
from django.db import connection
from django.http.request import split_domain_port

from dedupsite.catalog.models import Upload
from dedupsite.deployment.health import redis_answers
from dedupsite.jobs.monitoring.servers import celery_connects, evicts, logs_statements

_PACKET_BYTES = 16 * 1024**2


def check_hosts(**_: Any) -> list[checks.Error]:
    return [
        checks.Error(
            f"{host!r} in DEDUPSITE_ALLOWED_HOSTS can match no request.",
            hint="Give the bare name, as in dedup.example.com: no scheme, port or path.",
            id="deployment.E001",
        )
        for host in settings.ALLOWED_HOSTS
        if host != "*" and split_domain_port(host) != (host.lower(), "")
    ]


def check_storage(**_: Any) -> list[checks.Error]:
    folder = Path(settings.MEDIA_ROOT)
    if any(folder.resolve().is_relative_to(Path(p).resolve()) for p in settings.STATICFILES_DIRS):
        return [
            checks.Error(
                f"Uploads and exports would be public, since {folder} is among the static files.",
                hint="Point DEDUPSITE_HOME and DEDUPSITE_STORAGE_ROOT elsewhere.",
                id="deployment.E002",
            )
        ]
    made_on_first_use = folder == settings.HOME / "files" and not folder.exists()
    if made_on_first_use or (folder.is_dir() and os.access(folder, os.R_OK | os.W_OK | os.X_OK)):
        return []
    return [
        checks.Error(
            f"The file storage, {folder}, is not a folder that this user can write to.",
            hint=f"Create or mount it for user id {os.getuid()}, or set DEDUPSITE_STORAGE_ROOT.",
            id="deployment.E003",
        )
    ]


def check_packet_size(databases: Sequence[str] | None = None, **_: Any) -> list[checks.Warning]:
    if not databases or connection.vendor != "mysql":
        return []
    with connection.cursor() as cursor:
        cursor.execute("SELECT @@global.max_allowed_packet")
        (size,) = cursor.fetchone()
    if size >= _PACKET_BYTES:
        return []
    return [
        checks.Warning(
            f"The database takes statements of only {size:,} bytes, so large imports would fail.",
            hint="Set max_allowed_packet=64M in the server's configuration.",
            id="deployment.W001",
        )
    ]


def check_binary_log(databases: Sequence[str] | None = None, **_: Any) -> list[checks.Warning]:
    if not (databases and logs_statements()):
        return []
    return [
        checks.Warning(
            "The database logs statements, so it refuses every write under READ COMMITTED.",
            hint="Set binlog_format=ROW in the server's configuration.",
            id="deployment.W005",
        )
    ]


def check_redis(**_: Any) -> list[checks.Warning]:
    if not settings.REDIS_URL:
        return []
    if redis_answers() and celery_connects(settings.REDIS_URL):
        evicting = checks.Warning(
            "Redis drops keys when it is full, so queued items can vanish with no error.",
            hint="Set maxmemory-policy noeviction in its configuration.",
            id="deployment.W004",
        )
        return [evicting] if evicts(settings.REDIS_URL) else []
    return [
        checks.Warning(
            "Redis does not answer, so no job would start.",
            hint="Start it, or correct the address and the password in REDIS_URL.",
            id="deployment.W002",
        )
    ]


def check_stored_files(databases: Sequence[str] | None = None, **_: Any) -> list[checks.Warning]:
    if not databases or Upload._meta.db_table not in connection.introspection.table_names():
        return []
    upload = Upload.objects.live().filter(withdrawing=False).exclude(file="").only("file").last()
    if upload is None or upload.file.storage.exists(upload.file.name):
        return []
    return [
        checks.Warning(
            f"The latest upload's file is not in {settings.MEDIA_ROOT}.",
            hint="Give every machine the same folder as DEDUPSITE_STORAGE_ROOT, or restore it.",
            id="deployment.W003",
        )
    ]
