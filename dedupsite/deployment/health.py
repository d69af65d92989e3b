"""The health route, and what the other pages answer while the database or the disk fails."""

import logging
from collections.abc import Callable

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import Error, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from dedupsite.storage import is_full_disk

logger = logging.getLogger(__name__)

# MySQL's codes for a server that is full, shutting down, not listening, or gone.
_UNREACHABLE = {1040, 1053, 1927, 2002, 2003, 2005, 2006, 2013}


@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """503 only without the database: without Redis, pages work and jobs wait."""
    database = "up" if _database_answers() else "down"
    redis = "unused" if not settings.REDIS_URL else "up" if redis_answers() else "down"
    status = 200 if database == "up" else 503
    return JsonResponse({"database": database, "redis": redis}, status=status)


def redis_answers() -> bool:
    from redis import Redis, RedisError  # The embedded mode starts faster without.

    try:
        with Redis.from_url(
            settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1, retry=None
        ) as redis:
            return bool(redis.ping())
    except RedisError:
        return False


def _database_answers() -> bool:
    try:
        return ContentType.objects.exists()
    except Error as error:
        logger.warning("The database cannot be used: %s", error)
        return False


class HealthMiddleware:
    """Comes first, because a probe speaks plain HTTP and its Host header is a bare address."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path_info in ("/health", "/health/"):
            return health(request)
        return self._get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if is_full_disk(error):
            logger.warning("The disk is full: %s", error)
            text = _("The server's disk is full. Try again when there is room.")
            return HttpResponse(text, content_type="text/plain; charset=utf-8", status=507)
        if not (isinstance(error, OperationalError) and _UNREACHABLE.intersection(error.args[:1])):
            return None
        logger.warning("The database cannot be reached: %s", error)
        return HttpResponse(
            _("The database cannot be reached. Try again in a moment."),
            content_type="text/plain; charset=utf-8",
            status=503,
            headers={"Retry-After": "5"},
        )
