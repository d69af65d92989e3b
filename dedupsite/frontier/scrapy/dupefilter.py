"""A dupefilter on any seen-filter, or on a collection."""

import logging
import os
from typing import Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.request import referer_str

from dedupsite.frontier.scrapy.collection import RemoteCollection
from dedupsite.frontier.scrapy.fingerprinter import earlier_spellings, is_respelling
from filters import open_filter

logger = logging.getLogger(__name__)


class DupeFilter(BaseDupeFilter):
    """Works with our scheduler, Scrapy's own and scrapy-redis's. Raises FilterError."""

    def __init__(self, crawler: Crawler) -> None:
        settings, self._crawler = crawler.settings, crawler
        self._debug, self._logged = settings.getbool("DUPEFILTER_DEBUG"), False
        self._collection: RemoteCollection | None = None
        url = settings.get("DEDUPSITE_FILTER_URL") or "memory://"
        if url.lower().startswith(("http://", "https://")):
            token = settings.get("DEDUPSITE_TOKEN") or os.environ.get("DEDUPSITE_TOKEN", "")
            self._collection = RemoteCollection(url, token.strip())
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
        if self._collection and request.method == "GET" and not request.body:
            (result,) = self._collection.check([request.url], record=True)
            if result["status"] == "duplicate" and (urls := earlier_spellings(request)):
                earlier = self._collection.check(urls, record=False)
                return all(each["canonical"] != result["canonical"] for each in earlier)
            if result["status"] != "rejected":
                return bool(result["status"] == "duplicate")
        fingerprinter = self._crawler.request_fingerprinter
        key = fingerprinter.fingerprint(request)
        return self._seen.add(key) and not is_respelling(request, key, fingerprinter)

    def clear(self) -> None:
        """Forget every request. A collection is left as it is."""
        self._seen.clear()

    def close(self, reason: str = "") -> None:
        self._seen.close()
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


def crawl_name(crawler: Crawler) -> str:
    """Crawlers with the same name, and the same servers, share a crawl."""
    return str(crawler.settings.get("DEDUPSITE_NAME") or (crawler.spider or crawler.spidercls).name)
