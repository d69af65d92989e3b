"""What a collection rules out for the next crawl: its rules, and the traps that were excluded."""

import logging
from contextlib import closing
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.settings import BaseSettings

from dedupsite.frontier.scrapy.collection import Refused, RemoteCollection, is_collection
from filters import FilterError, InvalidURL, canonical_url
from filters.rules import Rules
from filters.traps import Trap, Traps

logger = logging.getLogger(__name__)


class Advice(NamedTuple):
    rules: Rules | None = None
    traps: Traps | None = None


_FETCHED: WeakKeyDictionary[Crawler, Advice] = WeakKeyDictionary()


def collection_url(settings: BaseSettings) -> str:
    filter_url = settings.get("DEDUPSITE_FILTER_URL")
    return str(
        settings.get("DEDUPSITE_COLLECTION_URL")
        or (filter_url if is_collection(filter_url) else "")
    )


def advice_for(crawler: Crawler) -> Advice:
    """It is fetched once, before the crawl starts. Raises Refused."""
    if crawler not in _FETCHED:
        _FETCHED[crawler] = (
            _fetch(crawler.settings) if collection_url(crawler.settings) else Advice()
        )
    return _FETCHED[crawler]


def _fetch(settings: BaseSettings) -> Advice:
    with closing(RemoteCollection(collection_url(settings), settings)) as collection:
        try:
            given = collection.rules()
        except FilterError as error:
            # An older site, which can be the filter, has no such route.
            older = not settings.get("DEDUPSITE_COLLECTION_URL")
            if isinstance(error, Refused) and not (older and error.status == 404):
                raise
            logger.warning("The crawl goes on without the collection's rules and traps: %s", error)
            return Advice()
    traps = Traps(Trap(**trap) for trap in given["traps"])
    rules = Rules.from_json(given["rules"]).union(traps.rules)
    logger.info(
        "The collection has %d excluded traps, and the rules: %s", len(given["traps"]), rules
    )
    return Advice(rules, traps if given["traps"] else None)


class AvoidTraps:
    """An extension. A request with `dont_filter`, as a start URL is, goes through."""

    def __init__(self, crawler: Crawler) -> None:
        rules, traps = advice_for(crawler)
        if not (rules and traps):
            raise NotConfigured
        self._rules, self._traps, self._stats = rules, traps, crawler.stats
        crawler.signals.connect(self._check, signals.request_scheduled)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _check(self, request: Request) -> None:
        if request.dont_filter or request.method != "GET":
            return
        try:
            spellings = {self._rules.canonical(request.url), canonical_url(request.url)}
        except InvalidURL:
            return
        for trap in filter(None, map(self._traps.catching, spellings)):
            self._stats.inc_value(f"dedupsite/skipped/trap/{trap.kind}")
            raise IgnoreRequest
