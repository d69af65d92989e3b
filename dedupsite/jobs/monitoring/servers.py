"""What is wrong with servers that do answer. `check` and the Queues page both ask here."""

from typing import Any

from django.db import connection

from filters.server_options import celery_url, redis_url


def logs_statements() -> bool:
    """Such a server refuses to write under READ COMMITTED."""
    if connection.vendor != "mysql":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SHOW VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format')")
        return dict(cursor.fetchall()) == {"log_bin": "ON", "binlog_format": "STATEMENT"}


def evicts(url: str) -> bool:
    """Hosted servers refuse CONFIG, and answer INFO. Of a cluster, the named node is asked."""
    from redis import Redis, RedisError  # The embedded mode starts faster without.

    try:
        own = redis_url(url.replace("+cluster://", "://", 1))
        with Redis.from_url(own, socket_timeout=1, socket_connect_timeout=1, retry=None) as redis:
            memory: Any = redis.info("memory")
    except RedisError:
        return False
    return bool(memory.get("maxmemory")) and memory.get("maxmemory_policy") != "noeviction"


def celery_connects(url: str) -> bool:
    from kombu import Connection
    from kombu.exceptions import OperationalError
    from redis import RedisError

    timeouts = {"socket_timeout": 1, "socket_connect_timeout": 1}
    with Connection(celery_url(url), transport_options=timeouts) as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except (OperationalError, RedisError):
            return False
    return True
