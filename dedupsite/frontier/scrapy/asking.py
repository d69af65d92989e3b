"""Asks a collection about many requests at a time, in a thread, while the crawl goes on."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from uuid import uuid4

from scrapy import Request
from scrapy.utils.asyncio import run_in_thread, sleep
from scrapy.utils.defer import deferred_from_coro

from dedupsite.frontier.queues import Lease, Queue
from dedupsite.frontier.scrapy.dupefilter import DupeFilter
from dedupsite.frontier.scrapy.enqueue import Offer
from dedupsite.frontier.store import QueueError
from filters import FilterError
from filters.urls.fingerprints import fingerprint

logger = logging.getLogger(__name__)

_MOST_A_BATCH, _MOST_WAITING = 1000, 20_000
_PAUSE_AFTER_FAULT = 1


class Asker:
    """A request waits in the queue under a lease, so a crash can repeat it, but not lose it."""

    def __init__(
        self,
        queue: Queue,
        dupefilter: DupeFilter,
        seconds: float,
        answered: Callable[[Offer, bool], None],
    ) -> None:
        """`answered` is told whether each request was queued, unless `offer` has said so."""
        self._queue, self._dupefilter, self._seconds = queue, dupefilter, seconds
        self._answered = answered
        self._waiting: list[tuple[Offer, Lease | None]] = []
        self._offered: set[bytes] = set()
        self._asking = self._closed = False
        self._renewed_at = time.monotonic()
        self.down_since: float | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_behind(self) -> bool:
        return self.down_since is not None or len(self._waiting) > _MOST_WAITING

    def takes(self, request: Request) -> bool:
        return not request.dont_filter and self._dupefilter.is_remote(request)

    def offer(self, offer: Offer) -> bool:
        """Return False if this very URL was offered before. The collection is told all the same."""
        request, key = offer.request, fingerprint(offer.request.url)
        new = key not in self._offered or "redirect_urls" in request.meta
        held = self._queue._hold(offer.item, request.priority, self._seconds) if new else None
        self._offered.add(key)
        self._waiting.append((offer, held))
        if not self._asking:
            self._asking = True
            deferred_from_coro(self._ask())
        return new

    def renew(self) -> None:
        if time.monotonic() - self._renewed_at > self._seconds / 4:
            with suppress(QueueError):
                self._queue.extend_many(self._leases(), self._seconds)
            self._renewed_at = time.monotonic()

    def close(self) -> None:
        """What has no answer is queued, since the collection may have recorded it."""
        self._closed = True
        with suppress(QueueError):  # Then the leases run out, which queues them.
            self._queue._settle("give_back", self._leases())

    def _leases(self) -> list[Lease]:
        return [held for _, held in self._waiting if held]

    async def _ask(self) -> None:
        try:
            await sleep(0)  # The rest of the page's links join the batch.
            while self._waiting and not self._closed:
                batch = self._waiting[:_MOST_A_BATCH]
                if (
                    answers := await self._answers([offer.request for offer, _ in batch])
                ) is not None:
                    del self._waiting[: len(batch)]
                    self._settle(batch, answers)
        finally:
            self._asking = False

    async def _answers(self, requests: list[Request]) -> list[bool | None] | None:
        """Try until the collection answers. Returns None if the crawl has ended."""
        key = uuid4().hex
        while not self._closed:
            try:
                answers = await run_in_thread(self._dupefilter.ask, requests, key)
            except FilterError as error:
                if self.down_since is None:
                    self.down_since = time.monotonic()
                    logger.error("The crawl waits, and keeps its requests: %s", error)
                await sleep(_PAUSE_AFTER_FAULT)
            else:
                if self.down_since is not None:
                    logger.info("The collection answers again.")
                self.down_since = None
                return None if self._closed else answers
        return None

    def _settle(self, batch: list[tuple[Offer, Lease | None]], answers: list[bool | None]) -> None:
        wanted, unwanted = list[Lease](), list[Lease]()
        for (offer, held), seen in zip(batch, answers, strict=True):
            if held:
                seen = self._dupefilter.seen_here(offer.request) if seen is None else seen
                (unwanted if seen else wanted).append(held)
                self._answered(offer, not seen)
        with suppress(QueueError):
            self._queue._settle("give_back", wanted)
            self._queue.ack_many(unwanted)
