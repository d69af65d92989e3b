"""What the queue states page shows of each request queue."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlencode

from dedupsite.frontier import QueueError
from dedupsite.frontier.opening import OPTIONS
from dedupsite.frontier.store import Counts
from dedupsite.jobs.models import CrawlQueue
from dedupsite.jobs.monitoring.servers import evicts
from dedupsite.jobs.queue_errors import explained

PATIENCE = 3
_ITEMS_SHOWN, _LONGEST = 5, 2000


@dataclass
class QueueView:
    queue: CrawlQueue
    counts: Counts | None = None  # None for Kafka, or with an error.
    next_items: list[str] = field(default_factory=list)
    dead_letters: list[tuple[str, str]] = field(default_factory=list)
    error: str = ""
    evicts: bool = False


def queue_views() -> list[QueueView]:
    """All at once, so that the servers that do not answer are waited for only once."""
    with ThreadPoolExecutor(16) as threads:
        return list(threads.map(_view, CrawlQueue.objects.order_by("name", "pk")))


def _view(registered: CrawlQueue) -> QueueView:
    if registered.on_kafka:
        return QueueView(registered)
    try:
        with registered.open(PATIENCE) as queue:
            return QueueView(
                registered,
                queue.counts(),
                [_described(item) for item in queue.peek(_ITEMS_SHOWN)],
                [(_described(item), why) for item, why in queue.dead_letters(_ITEMS_SHOWN)],
                evicts=_evicts(registered.url),
            )
    except (QueueError, ValueError) as error:
        return QueueView(registered, error=explained(error))


def _evicts(url: str) -> bool:
    address, _, query = url.partition("?")
    options = urlencode([pair for pair in parse_qsl(query) if pair[0] not in OPTIONS])
    return url.lower().startswith(("redis", "unix")) and evicts(f"{address}?{options}")


def _described(item: Any) -> str:
    """Of a request, only the method and the URL: its headers and cookies may be secret."""
    if isinstance(item, dict) and isinstance(item.get("url"), str):
        text = f"{item.get('method', '')} {item['url']}".strip()
    elif isinstance(item, bytes):
        text = repr(item[:_LONGEST])
    else:
        text = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
    return text[:_LONGEST].encode(errors="backslashreplace").decode()
