"""The requests that cannot be written as JSON, and so stay in this process."""

from heapq import heappop, heappush
from itertools import count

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
