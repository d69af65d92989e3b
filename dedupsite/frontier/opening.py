"""Chooses a backend by URL. Each is imported only when it is asked for."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, parse_qsl, unquote, urlencode

from dedupsite.frontier import arguments
from dedupsite.frontier.asynchronous import AsyncQueue
from dedupsite.frontier.queues import Queue
from dedupsite.frontier.store import ORDERS, OtherOrder, QueueError, Store
from filters.messages import Message, gettext_noop
from filters.server_urls import UNREADABLE, spills_password

DEFAULT_NAME = "requests"

_SCHEMES = ("memory", "disk", "redis", "rediss", "unix", "redis+cluster", "rediss+cluster", "kafka")
OPTIONS = {
    "name": str,
    "order": str,
    "maxsize": int,
    "lease_seconds": float,
    "max_tries": int,
}
_SECRET = re.compile(r"(?:password|secret|username)=[^&]*")  # A + in one is no space.


def open_queue(
    url: str,
    *,
    name: str = DEFAULT_NAME,
    order: str | None = None,
    maxsize: int | None = None,
    lease_seconds: float | None = None,
    max_tries: int | None = None,
) -> Queue:
    """Open the queue at this URL, and create it if need be. docs/queues.md has the options.

    They can also stand in the URL's query. One that is left out keeps its stored value. Another
    order is an error; other limits replace the stored ones, for every client. Raises QueueError,
    or ValueError or TypeError for a bad URL or option.
    """
    return _opener(url, name, order, maxsize, lease_seconds, max_tries)()


def open_async_queue(
    url: str,
    *,
    name: str = DEFAULT_NAME,
    order: str | None = None,
    maxsize: int | None = None,
    lease_seconds: float | None = None,
    max_tries: int | None = None,
) -> AsyncQueue:
    """As `open_queue`, for an event loop. Await the result, or use it in `async with`."""
    return AsyncQueue(_opener(url, name, order, maxsize, lease_seconds, max_tries))


def open_request_queue(url: str, name: str) -> Queue:
    """Open a queue of any order. A new one goes by priority, unless its URL says otherwise."""
    if not url.lower().startswith("kafka:") and "order" not in parse_qs(url.partition("?")[2]):
        with suppress(OtherOrder):
            return open_queue(url, name=name, order="priority")
    return open_queue(url, name=name)


def _opener(url: str, name: str, *others: Any) -> Callable[[], Queue]:
    if not isinstance(url, str):
        raise TypeError(f"a queue's URL must be str, not {type(url).__name__}")
    scheme, separator, rest = url.partition("://")
    if (scheme := scheme.lower()) not in _SCHEMES or not separator:
        listed = ", ".join(f"{known}://" for known in _SCHEMES)
        raise ValueError(Message("a queue's URL must start with one of {schemes}", schemes=listed))
    address, _, query = rest.partition("?")
    if scheme == "kafka":
        query = _SECRET.sub(lambda option: option[0].replace("+", "%2B"), query)
    in_query = dict(parse_qsl(query, keep_blank_values=True))
    if scheme not in ("memory", "disk") and spills_password(address, in_query, scheme != "kafka"):
        raise ValueError(UNREADABLE)
    options = {key: _parsed(key, in_query.pop(key)) for key in OPTIONS if key in in_query}
    keywords = zip(OPTIONS, (None if name == DEFAULT_NAME else name, *others), strict=True)
    options |= {key: value for key, value in keywords if value is not None}
    name, order = options.pop("name", DEFAULT_NAME), options.pop("order", None)
    if not isinstance(name, str) or not name or not name.isprintable():
        raise ValueError(gettext_noop("a queue's name must be a printable string, and not empty"))
    if order is not None and order not in ORDERS:
        raise ValueError(
            Message("order must be fifo, lifo or priority, not {value}", value=repr(order))
        )
    arguments.whole("maxsize", options.get("maxsize", 0), 0)
    arguments.whole("max_tries", options.get("max_tries", 1), 1)
    arguments.duration("lease_seconds", options.get("lease_seconds"))
    return lambda: Queue(_store(scheme, address, in_query, name), order, options)


def _parsed(option: str, text: str) -> Any:
    try:
        return OPTIONS[option](text)
    except ValueError:
        wanted = (
            gettext_noop("a whole number") if OPTIONS[option] is int else gettext_noop("a number")
        )
        raise ValueError(
            Message(
                "{option} must be {what}, not {value}", option=option, what=wanted, value=repr(text)
            )
        ) from None


def _store(scheme: str, address: str, query: dict[str, str], name: str) -> Store:
    if scheme in ("memory", "disk"):
        from dedupsite.frontier.local import DiskStore, MemoryStore

        if query:
            raise ValueError(
                Message(
                    "{scheme}:// has no option {option}; it takes {options}",
                    scheme=scheme,
                    option=repr(next(iter(query))),
                    options=", ".join(OPTIONS),
                )
            )
        if scheme == "memory":
            if address:
                raise ValueError("memory:// takes no path, since it stores nothing")
            return MemoryStore(name)
        if not address:
            raise ValueError(
                gettext_noop("the URL names no folder, as in disk:///var/crawl/queues")
            )
        return DiskStore(Path(unquote(address)).absolute(), name)
    if scheme == "kafka":
        try:
            from dedupsite.frontier.kafka import KafkaStore
        except ModuleNotFoundError as error:
            if error.name != "confluent_kafka":
                raise
            raise QueueError(
                gettext_noop("kafka:// needs dedupsite installed with its [kafka] extra")
            ) from None
        return KafkaStore(address, query, name)
    from dedupsite.frontier.redis_store import RedisStore

    return RedisStore(f"{scheme}://{address}?{urlencode(query)}", name)
