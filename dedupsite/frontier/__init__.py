"""Request queues for crawlers. docs/queues.md is the manual."""

from queue import Empty, Full

from dedupsite.frontier.opening import open_async_queue, open_queue
from dedupsite.frontier.store import QueueError

__all__ = ["Empty", "Full", "QueueError", "open_async_queue", "open_queue"]
