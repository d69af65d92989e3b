"""How a request gets into the queue, so that no crash leaves it seen but never queued."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.request import RequestFingerprinterProtocol

from dedupsite.frontier.queues import Queue
from dedupsite.frontier.scrapy.fingerprinter import is_respelling
from dedupsite.frontier.store import QueueError


@dataclass(slots=True)
class Offer:
    request: Request
    item: dict[str, Any]
    # A filter that failed may have recorded it first, and would now call it a duplicate.
    doubted: bool = False


@dataclass
class Enqueuer:
    """Without a dupefilter, the queue's own seen-set decides."""

    queue: Queue
    fingerprinter: RequestFingerprinterProtocol
    dupefilter: BaseDupeFilter | None
    lease_seconds: float

    def admit(self, offer: Offer) -> bool:
        """Say whether it was queued. After an error, the same offer can be made again."""
        request, item = offer.request, offer.item
        if not request.dont_filter:
            if self.dupefilter:
                return self._ask_dupefilter(offer, self.dupefilter)
            key = self.fingerprinter.fingerprint(request)
            if not is_respelling(request, key, self.fingerprinter):
                return self.queue.put_if_unseen(item, key, False, priority=request.priority)
        self.queue.put_nowait(item, priority=request.priority)
        return True

    def _ask_dupefilter(self, offer: Offer, dupefilter: BaseDupeFilter) -> bool:
        """The request is stored first, under a lease: a crash can repeat it, but not lose it."""
        held = self.queue._hold(offer.item, offer.request.priority, self.lease_seconds)
        try:
            wanted = not dupefilter.request_seen(offer.request) or offer.doubted
        except Exception:
            offer.doubted = True
            with suppress(QueueError):
                held.ack()
            raise
        with suppress(QueueError):  # Then the lease runs out, which queues it.
            held.give_back() if wanted else held.ack()
        return wanted
