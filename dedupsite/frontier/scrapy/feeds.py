"""Gets items out of the feeds' buffers, before their requests are acknowledged."""

import logging

from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage, StdoutFeedStorage

from dedupsite.frontier.store import QueueError

logger = logging.getLogger(__name__)


class Feeds:
    def __init__(self, crawler: Crawler) -> None:
        self._exporter = crawler.get_extension(FeedExporter)

    def warn(self) -> None:
        if formats := [slot.format for slot in self._slots() if not _is_streamed(slot)]:
            logger.warning(
                "A remote or post-processed feed (%s) is whole only once it closes. A kill loses "
                "its items, and their pages are not fetched again. A plain local file is safe.",
                ", ".join(formats),
            )

    def flush(self) -> None:
        try:
            for slot in self._slots():
                if slot.file is not None and _is_streamed(slot) and not slot.file.closed:
                    slot.file.flush()
        except OSError as error:
            raise QueueError(f"a feed cannot be written: {error}") from error

    def _slots(self) -> list[FeedSlot]:
        return self._exporter.slots if self._exporter else []


def _is_streamed(slot: FeedSlot) -> bool:
    local = isinstance(slot.storage, FileFeedStorage | StdoutFeedStorage)
    return local and not slot.feed_options.get("postprocessing")
