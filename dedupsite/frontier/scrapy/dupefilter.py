"""A dupefilter on any seen-filter, or on a collection."""

import logging
from contextlib import suppress
from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.request import referer_str

from dedupsite.frontier.scrapy.advice import advice_for
from dedupsite.frontier.scrapy.collection import RemoteCollection, is_collection
from dedupsite.frontier.scrapy.commands import crawl_setting
from dedupsite.frontier.scrapy.fingerprinter import earlier_spellings, is_respelling
from dedupsite.frontier.scrapy.jobdir import SeenInJob
from filters import InvalidURL, open_filter
from filters.batches import batched

logger = logging.getLogger(__name__)

_MOST_URLS = 1000


class DupeFilter(BaseDupeFilter):
    """Works with our scheduler, Scrapy's own and scrapy-redis's. Raises FilterError."""

    def __init__(self, crawler: Crawler) -> None:
        settings, self._crawler = crawler.settings, crawler
        self._debug, self._logged = settings.getbool("DUPEFILTER_DEBUG"), False
        self._collection: RemoteCollection | None = None
        given, jobdir = (crawl_setting(settings, n) for n in ("DEDUPSITE_FILTER_URL", "JOBDIR"))
        self._in_job = SeenInJob(crawler, jobdir) if jobdir and not given else None
        url = given or "memory://"
        if is_collection(url):
            self._collection = RemoteCollection(url, settings)
            self._collection.check([], record=True)  # So that a wrong token shows at the start.
            url = "memory://"  # For the requests that a collection's `check` cannot take.
        named = "name=" in url.partition("?")[2]
        self._seen = open_filter(url, name=None if named else crawl_name(crawler))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def from_spider(cls, spider: Spider) -> Self:
        return cls(spider.crawler)

    def request_seen(self, request: Request) -> bool:
        seen = self.ask([request])[0] if self.is_remote(request) else None
        return self.seen_here(request) if seen is None else seen

    def is_remote(self, request: Request) -> bool:
        return bool(self._collection) and request.method == "GET" and not request.body

    def ask(self, requests: list[Request], key: str = "") -> list[bool | None]:
        """Record them in the collection. None is for a URL that it rejects. It blocks."""
        assert self._collection
        results = self._collection.check([request.url for request in requests], True, key)
        answers = [{"new": False, "duplicate": True}.get(each["status"]) for each in results]
        earlier = [
            (n, url)
            for n, seen in enumerate(answers)
            if seen
            for url in earlier_spellings(requests[n])
        ]
        for some in batched(earlier, _MOST_URLS):
            found = self._collection.check([url for _, url in some], record=False)
            for (n, _), before in zip(some, found, strict=True):
                answers[n] = answers[n] and before["canonical"] != results[n]["canonical"]
        return answers

    def seen_here(self, request: Request) -> bool:
        fingerprinter = self._crawler.request_fingerprinter
        key = fingerprinter.fingerprint(request)
        seen = self._in_job.add(request) if self._in_job else self._seen.add(key)
        return seen and not is_respelling(request, key, fingerprinter)

    def clear(self) -> None:
        """Forget every request. A collection is left as it is."""
        self._seen.clear()
        if self._in_job:
            self._in_job.clear()

    def close(self, reason: str = "") -> None:
        self._seen.close()
        if self._in_job:
            self._in_job.close()
        if self._collection:
            self._collection.close()

    def log(self, request: Request, spider: Spider) -> None:
        if self._debug or not self._logged:
            more = "" if self._debug else "; DUPEFILTER_DEBUG shows the others"
            values = (request, referer_str(request), more)
            message = "Filtered duplicate request: %s (referer: %s)%s"
            logger.debug(message, *values, extra={"spider": spider})
            self._logged = True
        self._crawler.stats.inc_value("dupefilter/filtered")
        if rules := advice_for(self._crawler).rules:
            with suppress(InvalidURL):
                for label, _ in rules.trace(request.url)[:1]:
                    self._crawler.stats.inc_value(f"dedupsite/skipped/rule/{label}")


def crawl_name(crawler: Crawler) -> str:
    """Crawlers with the same name, and the same servers, share a crawl."""
    return str(crawler.settings.get("DEDUPSITE_NAME") or (crawler.spider or crawler.spidercls).name)
