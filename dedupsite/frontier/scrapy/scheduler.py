"""A scheduler that several crawlers share, and that outlives them."""

import logging
import time
from collections import deque
from collections.abc import Callable
from queue import Full
from typing import Any, Self, TypeVar, cast
from urllib.parse import quote

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.exceptions import DontCloseSpider
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler, load_object

from dedupsite.frontier import arguments
from dedupsite.frontier.opening import open_request_queue
from dedupsite.frontier.queues import Lease, Queue
from dedupsite.frontier.scrapy.asking import Asker
from dedupsite.frontier.scrapy.collection import is_collection
from dedupsite.frontier.scrapy.commands import crawl_setting
from dedupsite.frontier.scrapy.dupefilter import DupeFilter, crawl_name
from dedupsite.frontier.scrapy.enqueue import Enqueuer, Offer
from dedupsite.frontier.scrapy.feeds import Feeds
from dedupsite.frontier.scrapy.holdings import Holdings
from dedupsite.frontier.scrapy.hosts import Turns
from dedupsite.frontier.scrapy.jobdir import paused_crawl
from dedupsite.frontier.scrapy.local import LocalRequests, Originals
from dedupsite.frontier.scrapy.serializing import to_item, to_request
from dedupsite.frontier.store import QueueError
from filters import FilterError

T = TypeVar("T")
logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_PAUSE_AFTER_FAULT = 1


class Scheduler(BaseScheduler):
    """A request is acknowledged once its callback has run and all that it yielded is stored.

    Scrapy does not say which request yielded which. So while any request exists only in this
    process, none is acknowledged, and after a crash its parent is crawled again.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings, self._crawler, self._stats = crawler.settings, crawler, crawler.stats
        self._lease_seconds = settings.getfloat("DEDUPSITE_LEASE_SECONDS", 30)
        arguments.duration("DEDUPSITE_LEASE_SECONDS", self._lease_seconds)
        self._idle_seconds = settings.getfloat("DEDUPSITE_IDLE_SECONDS", 0)
        self._outage_seconds = settings.getfloat("DEDUPSITE_OUTAGE_SECONDS", 300)
        self._backlog: deque[Offer] = deque()  # Met a fault, and will be offered again.
        self._ticks = create_looping_call(self._tick)
        self._busy_at = time.monotonic()
        self._down_since: float | None = None
        self._next_try = 0.0
        crawler.signals.connect(self._on_idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Any:
        self._spider = spider
        self._connect(self._crawler, self._crawler.settings)
        # No signal tells that a callback's output has been dealt with. The engine's slot does.
        self._slot: Any = self._crawler.engine._slot
        if self._crawler.settings.getbool("DEDUPSITE_FLUSH_ON_START"):
            self._queue.purge(seen=True)
            getattr(self._dupefilter, "clear", lambda: None)()
        if waiting := len(self):
            logger.info("Resuming crawl (%d requests scheduled)", waiting, extra={"spider": spider})
        self._ticks.start(min(_TICK_SECONDS, self._lease_seconds / 4), now=False)
        return self._dupefilter.open()

    def _connect(self, crawler: Crawler, settings: BaseSettings) -> None:
        kind = load_object(settings["DUPEFILTER_CLASS"])
        self._dupefilter: BaseDupeFilter = build_from_crawler(kind, crawler)
        url, filter_url = _queue_url(settings), crawl_setting(settings, "DEDUPSITE_FILTER_URL")
        self._queue = _open_queue(url, crawl_name(crawler), crawl_setting(settings, "JOBDIR"))
        self._in_memory, self._originals = url.lower().startswith("memory:"), Originals()
        self._feeds = Feeds(crawler, resumable=not self._in_memory)
        apart = kind is not DupeFilter or filter_url
        fingerprinter = crawler.request_fingerprinter
        self._enqueuer = Enqueuer(
            self._queue, fingerprinter, self._dupefilter if apart else None, self._lease_seconds
        )
        self._local = LocalRequests(fingerprinter, filtering=kind is not BaseDupeFilter)
        self._asker: Asker | None = None
        if kind is DupeFilter and is_collection(filter_url):
            own = cast(DupeFilter, self._dupefilter)
            self._asker = Asker(self._queue, own, self._lease_seconds, self._answered)
        self._held = Holdings(self._queue, self._lease_seconds)
        self._turns = Turns(settings, self._held)

    def close(self, reason: str) -> Any:
        if not hasattr(self, "_held"):  # It failed to open.
            return None
        if self._ticks.running:
            self._ticks.stop()
        self._next_try = 0
        self._attempt(self._catch_up)
        self._held.return_all()
        self._feeds.close(reason)
        if self._asker is not None:
            self._asker.close()
        self._queue.close()
        return self._dupefilter.close(reason)

    def __len__(self) -> int:
        counts = self._queue.counts()
        return counts.waiting + counts.leased + len(self._backlog) + len(self._local)

    def has_pending_requests(self) -> bool:
        """Other crawlers' requests count: they may yield more, or come back."""
        return bool(self._asker) or self._attempt(self.__len__) != 0

    def enqueue_request(self, request: Request) -> bool:
        try:
            offer = Offer(request, to_item(request, self._spider))
            arguments.whole("its priority", request.priority, -arguments.LARGEST)
        except (ValueError, TypeError) as error:
            return self._keep_locally(request, error)
        if self._in_memory:
            self._originals.keep(request, offer.item)
        queued = None if self._backlog else self._attempt(lambda: self._admit(offer))
        if queued is None:
            self._backlog.append(offer)
        return queued is not False

    def next_request(self) -> Request | None:
        if request := self._local.take():
            self._count("dequeued", "memory")
        if request is None and self._asker is not None and self._asker.is_behind:
            return None
        return request or self._attempt(self._next_leased)

    def _answered(self, offer: Offer, queued: bool) -> None:
        if not self._settled(offer, queued):
            self._crawler.signals.send_catch_log(
                signals.request_dropped, request=offer.request, spider=self._spider
            )
        self._slot.nextcall.schedule()

    def _admit(self, offer: Offer) -> bool:
        if self._asker is not None and self._asker.takes(offer.request):
            return self._asker.offer(offer) or self._settled(offer, False)
        return self._settled(offer, self._enqueuer.admit(offer))

    def _settled(self, offer: Offer, queued: bool) -> bool:
        if queued:
            self._held.make_way_for(offer.request.priority)
        else:
            self._originals.pop(offer.item)
        return self._counted(offer.request, queued, "dedupsite")

    def _keep_locally(self, request: Request, cause: Exception) -> bool:
        if not self._stats.get_value("scheduler/unserializable"):
            message = "%s stays in this process, as will others like it: %s"
            logger.warning(message, request, cause, extra={"spider": self._spider})
        self._stats.inc_value("scheduler/unserializable")
        return self._counted(request, self._local.admit(request), "memory")

    def _counted(self, request: Request, queued: bool, where: str) -> bool:
        if queued:
            self._count("enqueued", where)
        else:
            self._dupefilter.log(request, self._spider)
        return queued

    def _count(self, what: str, where: str) -> None:
        self._stats.inc_value(f"scheduler/{what}")
        self._stats.inc_value(f"scheduler/{what}/{where}")
        self._busy_at = time.monotonic()

    def _next_leased(self) -> Request | None:
        while True:
            if self._backlog or not self._held.ahead:
                self._catch_up()
                self._held.refill()
                self._down_since = None
            if not self._held.ahead:
                return None
            lease = self._turns.take(self._slot.inprogress)
            try:
                request = self._request_of(lease)
            except Exception as error:
                logger.error("An item went to the dead letters, as it is no request: %s", error)
                lease.bury(f"it is no request for the spider {self._spider.name}: {error}")
                self._stats.inc_value("scheduler/dead")
            else:
                self._held.running[request] = lease
                self._count("dequeued", "dedupsite")
                return request

    def _request_of(self, lease: Lease) -> Request:
        request = self._originals.pop(lease.item)
        # One that was yielded twice needs a second object, to hold the second lease.
        if request is None or request in self._held.running:
            return to_request(lease.item, lease.priority, self._spider)
        return request

    def _catch_up(self) -> None:
        """Store the backlog, and then acknowledge the requests that the engine is done with."""
        in_progress = self._slot.inprogress
        self._local.running &= in_progress
        self._held.note_finished(in_progress)
        while self._backlog:
            self._admit(self._backlog[0])
            self._backlog.popleft()
            self._down_since = None
        if self._held.finished and not self._local:
            self._feeds.flush()
            self._held.acknowledge()
            self._down_since = None

    def _tick(self) -> None:
        now, faults = time.monotonic(), [self._down_since]
        self._held.renew()
        if self._asker is not None:
            self._asker.renew()
            faults.append(self._asker.down_since)
        self._held.return_ahead()  # So that a pause, or another crawler's priority, is soon felt.
        self._attempt(self._catch_up)
        if self._slot.closing:
            return
        if any(since is not None and now - since > self._outage_seconds for since in faults):
            deferred_from_coro(self._crawler.engine.close_spider_async(reason="dedupsite_outage"))
        else:  # By itself, the engine would look for other crawlers' requests every five seconds.
            self._slot.nextcall.schedule()

    def _attempt(self, work: Callable[[], T]) -> T | None:
        """Returns None if the queue or the filter fails, or has just failed."""
        if time.monotonic() < self._next_try:
            return None
        try:
            return work()
        except (QueueError, FilterError, Full) as error:
            if self._down_since is None:
                self._down_since = time.monotonic()
                logger.error("The crawl waits: %s", error, extra={"spider": self._spider})
            self._next_try = time.monotonic() + _PAUSE_AFTER_FAULT
            return None

    def _on_idle(self) -> None:
        if time.monotonic() - self._busy_at < self._idle_seconds:
            raise DontCloseSpider


def _queue_url(settings: BaseSettings) -> str:
    folder = crawl_setting(settings, "JOBDIR")
    usual = f"disk://{quote(str(folder))}" if folder else "memory://"
    return str(crawl_setting(settings, "DEDUPSITE_QUEUE_URL") or usual)


def _open_queue(url: str, name: str, jobdir: str | None) -> Queue:
    queue = open_request_queue(url, name)
    try:
        counts = queue.counts()  # Kafka refuses this, and so is refused at the start.
        if queue.maxsize:
            raise ValueError("a crawler's queue can have no maxsize: it would wait for itself")
        if paused := paused_crawl(jobdir):
            if not (counts.waiting or counts.leased):
                raise ValueError(paused)
            logger.warning(paused)
    except BaseException:
        queue.close()
        raise
    return queue
