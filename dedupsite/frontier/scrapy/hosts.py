"""Shares the downloader among hosts, so that one with a delay does not fill it."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.settings import BaseSettings
from scrapy.utils.httpobj import urlparse_cached

from dedupsite.frontier.queues import Lease
from dedupsite.frontier.scrapy.holdings import Holdings

_FURTHEST, _KEPT_FOR_A_HOST = 500, 4
_PAUSE_WITH_ONE_HOST = 1


class Turns:
    """Requests go in the queue's order, until the next would only wait for its host."""

    def __init__(self, settings: BaseSettings, held: Holdings) -> None:
        delayed = settings.getfloat("DOWNLOAD_DELAY") or settings.getbool("AUTOTHROTTLE_ENABLED")
        self._enough = 1 + (1 if delayed else settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        self._held, self._next_look = held, 0.0

    def take(self, running: Iterable[Request]) -> Lease:
        held = self._held
        load = Counter(urlparse_cached(request).hostname for request in running)
        if load[_host(held.ahead[0])] < self._enough:
            return held.ahead.popleft()
        if all(load[_host(lease)] >= self._enough for lease in held.ahead):
            self._look_further()
        chosen = min(held.ahead, key=lambda lease: load[_host(lease)])
        held.ahead.remove(chosen)
        return chosen

    def _look_further(self) -> None:
        if time.monotonic() < self._next_look:
            return
        found: Counter[str | None] = Counter()

        def is_early(lease: Lease) -> bool:
            found[host := _host(lease)] += 1
            return found[host] <= _KEPT_FOR_A_HOST

        self._held.look_further(_FURTHEST, is_early)
        if len(found) < 2:
            self._next_look = time.monotonic() + _PAUSE_WITH_ONE_HOST


def _host(lease: Lease) -> str | None:
    url = lease.item.get("url") if isinstance(lease.item, dict) else lease.item
    with suppress(ValueError):
        return urlsplit(url).hostname if isinstance(url, str) else None
    return None
