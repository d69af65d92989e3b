"""An item pipeline that drops what was stored before, by this crawler or another."""

import logging
import time
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any, NoReturn, Self
from urllib.parse import quote

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import create_looping_call, run_in_thread
from scrapy.utils.defer import deferred_from_coro

from dedupsite.frontier import arguments
from dedupsite.frontier.item_store import Action, Answer, open_item_store, split_name
from dedupsite.frontier.scrapy.claims import Claim, Claims
from dedupsite.frontier.scrapy.commands import crawl_setting, is_trial
from dedupsite.frontier.scrapy.dupefilter import crawl_name
from dedupsite.frontier.scrapy.item_feeds import ItemFeeds
from dedupsite.frontier.scrapy.item_fields import SEEN, Identity, ItemFields
from dedupsite.frontier.scrapy.text_keys import TextKeys

logger = logging.getLogger(__name__)

_WATCH_SECONDS = 0.25


class DedupPipeline:
    """An item is remembered once the later pipelines and the feeds have taken it.

    Until then its key and its text are claimed, and their copies wait for the outcome. A key is
    always claimed before a text, so no two items wait for each other.
    """

    def __init__(self, crawler: Crawler) -> None:
        settings, self._crawler = crawler.settings, crawler
        self._fields = ItemFields(settings)
        self._lease_seconds = _seconds(settings, "DEDUPSITE_LEASE_SECONDS", 30)
        arguments.duration("DEDUPSITE_LEASE_SECONDS", self._lease_seconds)
        self._outage_seconds = _seconds(settings, "DEDUPSITE_OUTAGE_SECONDS", 300)
        # Other pipelines may replace an item, so its signal is matched by the coroutine's context.
        self._in_flight: ContextVar[list[Claim]] = ContextVar("claims")
        self._opened = ExitStack()
        self._watch = create_looping_call(self._watch_outage)
        self._is_trial, self._has_items = is_trial(), False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def open_spider(self) -> None:
        crawler = self._crawler
        try:
            url, name = split_name(_store_url(crawler.settings), crawl_name(crawler))
            await run_in_thread(self._open_stores, url, name)
        except ValueError as error:
            raise ValueError(f"DEDUPSITE_ITEM_STORE_URL: {error}") from None
        self._feeds = ItemFeeds(crawler, lasting=url != "memory://")
        self._claims = Claims(self._store, self._lease_seconds, self._texts, self._feeds.flush)
        self._watch.start(_WATCH_SECONDS, now=False)
        if methods := getattr(crawler.engine.scraper.itemproc, "methods", None):
            methods["process_item"].appendleft(self._begin)
        # Connected only now, so that they run after those of the feeds.
        crawler.signals.connect(self._on_scraped, signals.item_scraped)
        crawler.signals.connect(self._on_dropped, signals.item_dropped)
        crawler.signals.connect(self._on_error, signals.item_error)

    def _open_stores(self, url: str, name: str) -> None:
        with ExitStack() as stack:
            self._store = open_item_store(url, name, self._fields.key)
            stack.callback(self._store.close)
            self._texts = TextKeys(url, name) if self._fields.text else None
            if self._texts:
                stack.callback(self._texts.close)
            self._opened = stack.pop_all()

    async def close_spider(self) -> None:
        if not self._watch.running:  # It failed to open.
            return
        self._watch.stop()
        if lost := await self._claims.close():
            logger.error("The item store did not take %d keys, so their items may repeat.", lost)
        self._feeds.close()
        await run_in_thread(self._opened.close)
        if self._has_items and (names := self._fields.never_seen()):
            logger.warning("No item had these fields of the item settings: %s", ", ".join(names))

    async def process_item(self, item: Any) -> Any:
        self._has_items = True
        claims: list[Claim] = []
        self._in_flight.set(claims)
        self._count(await self._judge(self._fields.identify(item), claims))
        if self._is_trial:  # `scrapy parse` sends no signals.
            self._end("remember")
        return item

    async def _judge(self, identity: Identity, claims: list[Claim]) -> str:
        """Return why the item passes, or raise DropItem."""
        key, value, text = identity
        if self._fields.key and not key:
            self._count("without_key")
        if self._fields.text and not text:
            self._count("without_text")
        answers = []
        if key:
            answers.append(await self._take(Claim(key, value), claims))
            if answers == ["same"]:
                self._drop("duplicate", "an item with this key has been stored")
        if text:
            answer = await self._take(Claim(b"", SEEN, text), claims)
            if answer == "same" and not {"changed", None} & {*answers}:
                self._drop("near_duplicate", "an item with nearly this text has been stored")
            answers.append(answer and "new")
        if None in answers:
            return "passed/unchecked"
        return f"passed/{answers[0] if answers else 'unidentified'}"

    async def _take(self, claim: Claim, claims: list[Claim]) -> Answer | None:
        if (answer := await self._claims.take(claim)) != "same":
            claims.append(claim)
        return answer

    def _drop(self, reason: str, message: str) -> NoReturn:
        self._end("release")
        self._count(f"dropped/{reason}")
        raise DropItem(f"Duplicate: {message}", log_level="DEBUG")

    def _begin(self, item: Any) -> Any:
        """A coroutine can inherit the context of another item, whose claims are not its own."""
        self._in_flight.set([])
        return item

    def _on_scraped(self, item: Any) -> None:
        self._end("remember" if self._feeds.took(item) else "doubt", "feed_failed")

    def _on_dropped(self) -> None:
        self._end("release", "dropped_later")

    def _on_error(self) -> None:
        self._end("doubt", "failed_later")  # One pipeline may have stored it before another failed.

    def _end(self, action: Action, reason: str = "") -> None:
        if claims := self._in_flight.get([]):
            self._claims.end(claims, action)
            claims.clear()
            if reason and action != "remember":
                self._count(f"not_remembered/{reason}")

    def _count(self, name: str) -> None:
        self._crawler.stats.inc_value(f"dedupsite/items/{name}")

    def _watch_outage(self) -> None:
        engine, since = self._crawler.engine, self._claims.down_since
        if since is None or self._claims.has_given_up:
            return
        is_closing = engine._slot is None or engine._slot.closing is not None
        if is_closing or time.monotonic() - since > self._outage_seconds:
            logger.error("The item store is still down, so the remaining items pass unchecked.")
            if not is_closing:
                deferred_from_coro(engine.close_spider_async(reason="dedupsite_outage"))
            self._claims.give_up()


def _store_url(settings: BaseSettings) -> str:
    folder = crawl_setting(settings, "JOBDIR")
    usual = f"disk://{quote(str(folder))}" if folder else "memory://"
    return str(crawl_setting(settings, "DEDUPSITE_ITEM_STORE_URL") or usual)


def _seconds(settings: BaseSettings, name: str, default: float) -> float:
    try:
        if (seconds := settings.getfloat(name, default)) >= 0:
            return seconds
    except (ValueError, TypeError):
        pass
    raise ValueError(f"{name} must be a number of seconds, not {settings[name]!r}")
