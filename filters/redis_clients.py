"""Connects to Redis so that a failure is reported, and never papered over."""

from typing import Any
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit

from redis import Redis, RedisCluster
from redis import exceptions as errors
from redis.backoff import NoBackoff
from redis.retry import Retry

from filters.messages import Message, gettext_noop
from filters.server_options import redis_url


def connect(url: str) -> Redis:
    """Takes redis-py's URLs, and `redis://?unix_socket=PATH`. Raises ValueError.

    Nothing is sent twice: had only the reply been lost, the second try would call new items seen.
    A connection that was dropped while idle is still replaced, before anything is sent on it.
    """
    query = parse_qs(urlsplit(url).query)
    # Decoded replies would be misread, and retries would break the promise above.
    if refused := query.keys() & {"decode_responses", "retry_on_timeout", "retry_on_error"}:
        raise ValueError(
            Message("the URL cannot have the option {option}", option=repr(min(refused)))
        )
    client: Redis = Redis.from_url(redis_url(url), **_options())
    try:
        client.connection_pool.make_connection()
    except TypeError as error:
        raise ValueError(
            Message("the URL has an unknown option: {option}", option=str(error).split()[-1])
        ) from None
    return client


def connect_to_cluster(url: str) -> RedisCluster:
    """As `connect`, for `redis+cluster://` or `rediss+cluster://` and any one of the nodes."""
    url = url.replace("+cluster://", "://", 1)
    if urlsplit(url).path.strip("/") not in ("", "0"):
        raise ValueError(gettext_noop("a Redis Cluster has only database 0"))
    connect(url).close()  # Checks the options, which the cluster's client would drop unread.
    parts = urlsplit(redis_url(url))
    query = urlencode([pair for pair in parse_qsl(parts.query) if pair != ("db", "0")])
    url = parts._replace(query=query).geturl()
    client: RedisCluster = RedisCluster.from_url(url, **_options())
    return client


def _options() -> dict[str, Any]:
    # These drop the connection, so that after a failover the next call finds the new primary.
    once = Retry(
        NoBackoff(), 0, (errors.ConnectionError, errors.TimeoutError, errors.ReadOnlyError)
    )
    return {"retry": once, "socket_connect_timeout": 10, "socket_timeout": 60}
