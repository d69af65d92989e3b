"""Tells the item pipeline whether the feeds have taken an item, and makes that outlive a kill."""

from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedSlot

from dedupsite.frontier.scrapy.commands import is_trial
from dedupsite.frontier.scrapy.feeds import Feeds


class ItemFeeds:
    """Make it after the scheduler has opened. It keeps a journal unless the scheduler does."""

    def __init__(self, crawler: Crawler, lasting: bool) -> None:
        self._crawler = crawler
        shared = getattr(crawler.engine.scheduler, "_feeds", None)
        if isinstance(shared, Feeds) and shared._is_journaled:
            self._feeds, self._is_own = shared, False
        else:
            self._feeds, self._is_own = Feeds(crawler, lasting and not is_trial()), True
        self._counts: dict[FeedSlot, int] = {}
        crawler.signals.connect(self._note_counts, signals.spider_opened)

    def took(self, item: Any) -> bool:
        """Call it for every scraped item. Scrapy only logs an exporter's error, and goes on."""
        missed = [slot for slot, count in self._counts.items() if slot.itemcount == count]
        self._note_counts()
        return not any(slot.filter.accepts(item) for slot in missed)

    def flush(self) -> None:
        """Raises QueueError."""
        self._feeds.flush()

    def close(self) -> None:
        if self._is_own:  # A pipeline is not told why the crawl ends.
            self._feeds.close("finished" if self._crawler.engine.spider_is_idle() else "stopped")

    def _note_counts(self) -> None:
        self._counts = {slot: slot.itemcount for slot in self._feeds._slots()}
