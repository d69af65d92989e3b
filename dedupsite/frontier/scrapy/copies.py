"""Requests the original in place of a URL that the rules file calls a copy form."""

from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from dedupsite.frontier.scrapy.advice import is_advisable, saved_advice
from filters import InvalidURL
from filters.responses import NOT_MODIFIED

_REWRITTEN = "dedupsite_rewritten"  # In `meta`: the URL that was linked, and its original.
_GONE = (404, 410)


class RewriteCopies:
    """A downloader middleware. If the original gives no page, the copy is requested after all.

    With one fingerprint for both, a print page that came first would stand for the full one,
    and the links that it lacks would be lost.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._advice, self._crawler = saved_advice(crawler), crawler
        if not self._advice.copies:
            raise NotConfigured
        self._failed: set[bytes] = set()  # The requests that gave no page.
        crawler.signals.connect(self._rewrite, signals.request_scheduled)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _rewrite(self, request: Request) -> None:
        meta = request.meta
        # The site itself chose a redirect's target, perhaps in place of the original.
        is_chosen = meta.get("redirect_urls") or meta.get("verbatim_url")
        if not is_advisable(request) or is_chosen or request.url in meta.get(_REWRITTEN, ()):
            return
        try:
            url = self._advice.original_of(request.url)
        except InvalidURL:
            return
        if not url:
            return
        original = request.replace(url=url)
        if (key := self._key(original)) in self._failed or key == self._key(request):
            return
        original.meta[_REWRITTEN] = [request.url, original.url]
        self._crawler.stats.inc_value("dedupsite/rewritten/copy")
        self._crawler.engine.crawl(original)
        raise IgnoreRequest

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status < 300 or response.status == NOT_MODIFIED:
            return response
        self._failed.add(self._key(request))
        linked, original = request.meta.get(_REWRITTEN, ("", ""))
        if request.url != original:
            return response
        self._crawler.stats.inc_value("dedupsite/rewritten/undone")
        copy = request.replace(url=linked, dont_filter=False)
        if response.status in _GONE:
            return copy
        self._crawler.engine.crawl(copy)  # The original is still redirected or tried again.
        return response

    def _key(self, request: Request) -> bytes:
        return self._crawler.request_fingerprinter.fingerprint(request)
