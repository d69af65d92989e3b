"""Sends a crawl's responses to its collection, as uploads. They wait on disk until it has them."""

import fcntl
import gzip
import hashlib
import json
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self
from uuid import uuid4
from weakref import WeakSet

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.utils.asyncio import create_looping_call, run_in_thread
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from scrapy.utils.project import data_path

from dedupsite.frontier.scrapy.advice import collection_url
from dedupsite.frontier.scrapy.collection import RemoteCollection
from dedupsite.frontier.scrapy.commands import is_trial
from filters import FilterError
from filters.responses import REDIRECT_STATUSES

logger = logging.getLogger(__name__)

_BYTES_A_FILE, _MOST_HTML_BYTES = 32 * 2**20, 3_000_000
_HEADERS = ("Content-Type", "Location", "Refresh", "Link", "X-Robots-Tag")
_REFRESH_WITHIN = 16 * 1024  # Scrapy looks at 4,096 characters.
_CUT_SHORT = {"dataloss", "download_stopped"}
_about_to_be_followed = object()  # A signal.


class ReportRedirects:
    """A downloader middleware. A redirect, cached or not, is followed before it is received."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("DEDUPSITE_SEND_RESPONSES"):
            raise NotConfigured
        self._signals = crawler.signals

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        if self._may_be_followed(response):
            self._signals.send_catch_log(_about_to_be_followed, response=response, request=request)
        return response

    def _may_be_followed(self, response: Response) -> bool:
        return response.status in REDIRECT_STATUSES


class ReportRefreshes(ReportRedirects):
    """The same for a page with a meta refresh, which can be read only once it is unpacked."""

    def _may_be_followed(self, response: Response) -> bool:
        is_page = isinstance(response, HtmlResponse)
        return is_page and b"refresh" in response.body[:_REFRESH_WITHIN].lower()


class SendResponses:
    """An extension. A file is locked while written or sent, so crawlers can share a folder."""

    def __init__(self, crawler: Crawler) -> None:
        settings, self._stats = crawler.settings, crawler.stats
        if not settings.getbool("DEDUPSITE_SEND_RESPONSES") or is_trial():
            raise NotConfigured
        if not (url := collection_url(settings)):
            raise ValueError("DEDUPSITE_SEND_RESPONSES needs DEDUPSITE_COLLECTION_URL")
        self._collection = RemoteCollection(url, settings)
        name = f"dedupsite-responses-{hashlib.sha256(url.encode()).hexdigest()[:12]}"
        self._folder = (
            Path(settings["JOBDIR"], name) if settings["JOBDIR"] else Path(data_path(name))
        )
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file: IO[bytes] | None = None
        self._sending: Any = None
        self._down = False
        self._written = WeakSet[Response]()
        self._ticks = create_looping_call(self._start_sending)
        self._seconds = settings.getfloat("DEDUPSITE_SEND_SECONDS", 60)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)
        crawler.signals.connect(self._write, _about_to_be_followed)
        crawler.signals.connect(self._received, signals.response_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._ticks.start(self._seconds, now=True)

    def _received(self, response: Response, request: Request) -> None:
        if response.status not in REDIRECT_STATUSES:
            self._write(response, request)

    def _write(self, response: Response, request: Request) -> None:
        if request.method != "GET" or request.body or not response.url.startswith("http"):
            return
        if response in self._written:
            return
        self._written.add(response)
        row = {"url": response.url, "status": response.status}
        row["time"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        if "cached" in response.flags and (date := response.headers.get("Date")):
            row["time"] = date.decode(errors="replace")
        if not _CUT_SHORT.isdisjoint(response.flags):
            row["truncated"] = True
        for name in filter(response.headers.__contains__, _HEADERS):
            row[f"header {name}"] = b", ".join(response.headers.getlist(name)).decode(
                errors="replace"
            )
        if response.status == 200:
            row["digest"] = f"sha256:{hashlib.sha256(response.body).hexdigest()}"
            if isinstance(response, HtmlResponse) and len(response.body) <= _MOST_HTML_BYTES:
                row["html"] = response.text
        if self._file is None:
            path = self._folder / f"crawl-{time.strftime('%Y%m%d-%H%M%S')}-{uuid4().hex[:6]}.jsonl"
            self._file = path.open("xb")
            fcntl.flock(self._file, fcntl.LOCK_EX)
        self._file.write(json.dumps(row).encode() + b"\n")
        self._file.flush()
        if self._file.tell() > _BYTES_A_FILE:
            self._start_sending()

    def _start_sending(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
        if self._sending is None or self._sending.called:
            self._sending = deferred_from_coro(self._send())

    async def _send(self) -> None:
        try:
            while count := await run_in_thread(self._send_oldest):
                self._stats.inc_value("dedupsite/responses/sent", count)
                self._down = False
        except (FilterError, OSError) as error:
            if not self._down:
                logger.warning("The responses wait in %s, as %s", self._folder, error)
            self._down = True

    def _send_oldest(self) -> int:
        for path in sorted(self._folder.glob("*.jsonl")):
            with suppress(BlockingIOError, FileNotFoundError), path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                lines = file.read()
                # A kill can leave half a line, and another crawler may have sent it all by now.
                if (lines := lines[: lines.rfind(b"\n") + 1]) and path.exists():
                    self._collection.upload(f"{path.name}.gz", gzip.compress(lines, 3))
                    path.unlink()
                    return lines.count(b"\n")
        return 0

    async def _close(self) -> None:
        if self._ticks.running:
            self._ticks.stop()
        for _ in range(2):  # One may be under way, and have missed the last file.
            self._start_sending()
            await maybe_deferred_to_future(self._sending)
        self._collection.close()
        if self._down:
            logger.error("Responses are left in %s. The next crawl sends them.", self._folder)
