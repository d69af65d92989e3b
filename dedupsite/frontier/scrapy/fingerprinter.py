"""Says when two of Scrapy's requests are the same."""

import logging
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcache import HttpCacheMiddleware
from scrapy.settings import BaseSettings
from scrapy.utils.request import RequestFingerprinterProtocol, fingerprint

from dedupsite.frontier.scrapy.advice import advice_for, advice_in_file, saved_advice
from dedupsite.frontier.scrapy.commands import is_trial
from filters import InvalidRule
from filters.requests import request_key
from filters.rules import PRESETS, Rules
from filters.rules.advice import Advice
from filters.urls.canonical import InvalidURL

logger = logging.getLogger(__name__)


class RequestFingerprinter:
    """Gives the fingerprint that a collection with the same rules stores."""

    def __init__(self, settings: BaseSettings, saved: Advice | None = None) -> None:
        if (preset := settings.get("DEDUPSITE_PRESET", "safe")) not in PRESETS:
            raise InvalidRule(f"DEDUPSITE_PRESET is one of {', '.join(PRESETS)}, not {preset!r}")
        self._rules = Rules.of(
            preset,
            settings.getlist("DEDUPSITE_IGNORE"),
            settings.getlist("DEDUPSITE_IGNORE_PARAMS"),
        )
        self._rules = self._rules.union((saved or advice_in_file(settings)).rules)
        self._headers = sorted({name.lower() for name in settings.getlist("DEDUPSITE_HEADERS")})
        self._cache: _CacheKeys | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        own = cls(crawler.settings, saved := saved_advice(crawler))
        _warn_of_unused(saved, crawler.settings)
        own._rules = own._rules.union(advice_for(crawler).rules or Rules())
        if crawler.settings.getbool("HTTPCACHE_ENABLED"):
            own._cache = _CacheKeys(crawler, own._headers)
        return own

    def fingerprint(self, request: Request) -> bytes:
        named = [
            f"{name}:{_header(request, name)}" for name in self._headers if name in request.headers
        ]
        content_type = _header(request, "Content-Type") if request.body else ""
        return request_key(request.method, self._url(request), request.body, content_type, named)

    def _url(self, request: Request) -> str:
        if request.meta.get("verbatim_url"):
            return request.url
        try:
            return self._rules.canonical(request.url)
        except InvalidURL:  # Scrapy also fetches file:, data: and s3: URLs.
            return request.url


def _warn_of_unused(saved: Advice, settings: BaseSettings) -> None:
    for what, given, setting, component in (
        ("traps", saved.traps, "EXTENSIONS", "AvoidTraps"),
        ("copy forms", saved.copies, "DOWNLOADER_MIDDLEWARES", "RewriteCopies"),
    ):
        enabled = (key for key, order in settings.getdict(setting).items() if order is not None)
        if given and not any(component in str(key) for key in enabled):
            logger.warning("The %s in DEDUPSITE_RULES are not applied without the add-on.", what)


class _CacheKeys:
    """The HTTP cache keeps Scrapy's keys: under ours, a redirect would answer for its target."""

    def __init__(self, crawler: Crawler, headers: list[str]) -> None:
        self._crawler, self._headers = crawler, headers
        # A storage takes the crawler's fingerprinter as it opens, which `shell` does late.
        opened = signals.request_scheduled if is_trial() else signals.engine_started
        crawler.signals.connect(self._hand_over, opened)

    def fingerprint(self, request: Request) -> bytes:
        return fingerprint(request, include_headers=self._headers)

    def _hand_over(self) -> None:
        if cache := self._crawler.get_downloader_middleware(HttpCacheMiddleware):
            cache.storage._fingerprinter = self


def _header(request: Request, name: str) -> str:
    return b", ".join(request.headers.getlist(name)).decode("latin-1").strip()


def earlier_spellings(request: Request) -> list[str]:
    """The URLs that redirected here, unless the redirects have come round in a circle."""
    urls = request.meta.get("redirect_urls", [])
    return [] if request.url in urls else list(urls)


def is_respelling(request: Request, key: bytes, by: RequestFingerprinterProtocol) -> bool:
    """Say whether it was redirected from its own duplicate, as from http to https.

    Such a request has been seen, but its page has not.
    """
    return any(by.fingerprint(request.replace(url=u)) == key for u in earlier_spellings(request))
