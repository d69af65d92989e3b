"""What a collection or a rules file rules out for the next crawl."""

import logging
from contextlib import closing, suppress
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.settings import BaseSettings

from dedupsite.frontier.scrapy.collection import Refused, RemoteCollection, is_collection
from filters import FilterError, InvalidURL, canonical_url
from filters.rules import Rules
from filters.rules.advice import Advice
from filters.rules.files import load_advice
from filters.traps import Trap, Traps

logger = logging.getLogger(__name__)


class CollectionAdvice(NamedTuple):
    rules: Rules | None = None
    traps: Traps | None = None


_FETCHED: WeakKeyDictionary[Crawler, CollectionAdvice] = WeakKeyDictionary()
_SAVED: WeakKeyDictionary[Crawler, Advice] = WeakKeyDictionary()


def saved_advice(crawler: Crawler) -> Advice:
    """Return what DEDUPSITE_RULES holds. It is read once. Raises OSError or InvalidRule."""
    if crawler not in _SAVED:
        _SAVED[crawler] = advice_in_file(crawler.settings)
    return _SAVED[crawler]


def advice_in_file(settings: BaseSettings) -> Advice:
    return load_advice(path) if (path := settings.get("DEDUPSITE_RULES")) else Advice()


def is_advisable(request: Request) -> bool:
    """A request with `dont_filter`, as a start URL is, is made as it is."""
    return not request.dont_filter and request.method == "GET" and not request.body


def collection_url(settings: BaseSettings) -> str:
    filter_url = settings.get("DEDUPSITE_FILTER_URL")
    return str(
        settings.get("DEDUPSITE_COLLECTION_URL")
        or (filter_url if is_collection(filter_url) else "")
    )


def advice_for(crawler: Crawler) -> CollectionAdvice:
    """It is fetched once, before the crawl starts. Raises Refused."""
    if crawler not in _FETCHED:
        _FETCHED[crawler] = (
            _fetch(crawler.settings) if collection_url(crawler.settings) else CollectionAdvice()
        )
    return _FETCHED[crawler]


def _fetch(settings: BaseSettings) -> CollectionAdvice:
    with closing(RemoteCollection(collection_url(settings), settings)) as collection:
        try:
            given = collection.rules()
        except FilterError as error:
            # An older site, which can be the filter, has no such route.
            older = not settings.get("DEDUPSITE_COLLECTION_URL")
            if isinstance(error, Refused) and not (older and error.status == 404):
                raise
            logger.warning("The crawl goes on without the collection's rules and traps: %s", error)
            return CollectionAdvice()
    traps = Traps(Trap(**trap) for trap in given["traps"])
    rules = Rules.from_json(given["rules"]).union(traps.rules)
    logger.info(
        "The collection has %d excluded traps, and the rules: %s", len(given["traps"]), rules
    )
    return CollectionAdvice(rules, traps if given["traps"] else None)


class AvoidTraps:
    """An extension that drops the requests in a collection's traps, and in the rules file's."""

    def __init__(self, crawler: Crawler) -> None:
        self._collection, self._saved = advice_for(crawler), saved_advice(crawler)
        if not (self._collection.traps or self._saved.traps):
            raise NotConfigured
        self._stats = crawler.stats
        crawler.signals.connect(self._check, signals.request_scheduled)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _check(self, request: Request) -> None:
        with suppress(InvalidURL):
            if is_advisable(request) and (trap := self._trap_of(request.url)):
                self._stats.inc_value(f"dedupsite/skipped/trap/{trap.kind}")
                raise IgnoreRequest

    def _trap_of(self, url: str) -> Trap | None:
        rules, traps = self._collection
        if rules and traps:
            for trap in filter(
                None, map(traps.catching, {rules.canonical(url), canonical_url(url)})
            ):
                return trap
        return self._saved.trap_of(url)
