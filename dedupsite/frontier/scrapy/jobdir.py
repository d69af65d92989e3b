"""What `JOBDIR` holds besides our queue: our dupefilter's seen-set, and Scrapy's own crawl."""

import logging
import shutil
from pathlib import Path

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter

logger = logging.getLogger(__name__)


class SeenInJob:
    """Our fingerprints in Scrapy's kind of file, apart from Scrapy's own."""

    def __init__(self, crawler: Crawler, jobdir: str) -> None:
        self._folder, self._crawler = Path(jobdir, "dedupsite-seen-1"), crawler
        theirs = Path(jobdir, "requests.seen")
        if theirs.exists() and theirs.stat().st_size:
            logger.warning(
                "%s has another dupefilter's fingerprints, so its pages are fetched again.", theirs
            )
        self._open()

    def _open(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        fingerprinter = self._crawler.request_fingerprinter
        self._filter = RFPDupeFilter(str(self._folder), fingerprinter=fingerprinter)

    def add(self, request: Request) -> bool:
        return self._filter.request_seen(request)

    def clear(self) -> None:
        self.close()
        shutil.rmtree(self._folder)
        self._open()

    def close(self) -> None:
        self._filter.close("")


def paused_crawl(jobdir: str | None) -> str:
    """Return a message if requests wait for Scrapy's own scheduler, whose pickles we never read."""
    folder = Path(jobdir or "", "requests.queue")
    state = folder / "active.json"
    if not (jobdir and state.exists()) or state.read_bytes().strip() in (b"", b"[]", b"{}"):
        return ""
    return (
        f"{folder} holds a paused crawl that only Scrapy's own scheduler can resume. "
        "Finish it without the add-on, or remove the folder to start again."
    )
