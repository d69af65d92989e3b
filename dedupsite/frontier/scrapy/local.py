"""The requests that stay in this process: those that are no JSON, and a memory queue's."""

from heapq import heappop, heappush
from itertools import count
from typing import Any

from scrapy import Request
from scrapy.utils.request import RequestFingerprinterProtocol

from dedupsite.frontier.scrapy.fingerprinter import is_respelling


class LocalRequests:
    """They have a seen-set of their own, since a lasting one would outlive them in a crash."""

    def __init__(self, fingerprinter: RequestFingerprinterProtocol, filtering: bool) -> None:
        self._fingerprinter, self._filtering = fingerprinter, filtering
        self._seen: set[bytes] = set()
        self._waiting: list[tuple[int, int, Request]] = []
        self._arrivals = count()
        self.running: set[Request] = set()

    def __len__(self) -> int:
        return len(self._waiting) + len(self.running)

    def admit(self, request: Request) -> bool:
        if self._filtering and not request.dont_filter:
            key = self._fingerprinter.fingerprint(request)
            if key in self._seen and not is_respelling(request, key, self._fingerprinter):
                return False
            self._seen.add(key)
        heappush(self._waiting, (-request.priority, next(self._arrivals), request))
        return True

    def take(self) -> Request | None:
        if not self._waiting:
            return None
        request = heappop(self._waiting)[-1]
        self.running.add(request)
        return request


class Originals:
    """A queue in memory hands back the very request, so that requests can share a dict."""

    _tickets = count()

    def __init__(self) -> None:
        self._requests: dict[int, Request] = {}

    def keep(self, request: Request, item: dict[str, Any]) -> None:
        item["ticket"] = next(self._tickets)
        self._requests[item["ticket"]] = request

    def pop(self, item: Any) -> Request | None:
        if self._requests and isinstance(item, dict):
            return self._requests.pop(item.get("ticket", -1), None)
        return None
