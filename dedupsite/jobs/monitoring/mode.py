"""Says which database and which workers are in use."""

from django.conf import settings
from django.db import connection
from django.http import HttpRequest
from django.utils.translation import gettext as _


def describe_mode() -> str:
    names = {"database": connection.display_name}
    if settings.REDIS_URL:
        return _("Full stack: %(database)s, Redis and Celery") % names
    if connection.vendor == "sqlite":
        return _("Embedded: SQLite and the built-in runner")
    return _("%(database)s and the built-in runner") % names


def context(request: HttpRequest) -> dict[str, object]:
    return {"mode": describe_mode}
