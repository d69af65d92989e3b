"""Connects to Redis so that a failure is reported, and never papered over."""

from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from redis import Redis, RedisCluster
from redis.backoff import NoBackoff
from redis.retry import Retry


def connect(url: str) -> Redis:
    """Takes redis-py's URLs, and `redis://?unix_socket=PATH`. Raises ValueError.

    Nothing is sent twice: had only the reply been lost, the second try would call new items seen.
    A connection that was dropped while idle is still replaced, before anything is sent on it.
    """
    parts = urlsplit(url)
    query = {name: values[-1] for name, values in parse_qs(parts.query).items()}
    # Decoded replies would be misread, and retries would break the promise above.
    if refused := query.keys() & {"decode_responses", "retry_on_timeout", "retry_on_error"}:
        raise ValueError(f"the URL cannot have the option {min(refused)!r}")
    if socket := query.pop("unix_socket", None):
        query.setdefault("db", parts.path.strip("/") or "0")
        credentials = "".join(parts.netloc.rpartition("@")[:2])
        url = f"unix://{credentials}{socket}?{urlencode(query)}"
    elif parts.scheme != "unix" and not (parts.path.strip("/") or "0").isdigit():
        # redis-py would use database 0 without a word.
        raise ValueError(f"a Redis URL's path is the database's number, not {parts.path!r}")
    client: Redis = Redis.from_url(url, **_options())
    try:
        client.connection_pool.make_connection()
    except TypeError as error:
        raise ValueError(f"the URL has an unknown option: {str(error).split()[-1]}") from None
    return client


def connect_to_cluster(url: str) -> RedisCluster:
    """As `connect`, for `redis+cluster://` or `rediss+cluster://` and any one of the nodes."""
    url = url.replace("+cluster://", "://", 1)
    if urlsplit(url).path.strip("/") not in ("", "0"):
        raise ValueError("a Redis Cluster has only database 0")
    connect(url).close()  # Checks the options, which the cluster's client would drop unread.
    client: RedisCluster = RedisCluster.from_url(url, **_options())
    return client


def _options() -> dict[str, Any]:
    return {"retry": Retry(NoBackoff(), 0), "socket_connect_timeout": 10, "socket_timeout": 60}
