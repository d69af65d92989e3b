"""Makes the feeds' items safe from a kill, before their requests are acknowledged.

Lines that are added to a local file need only a flush. Any other feed is whole only once it is
stored, so its items also go to a journal, which another crawler exports if this one dies.
"""

import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage, StdoutFeedStorage
from scrapy.utils.project import data_path

from dedupsite.frontier.scrapy.dupefilter import crawl_name
from dedupsite.frontier.scrapy.journals import Header, Journal
from dedupsite.frontier.store import QueueError

logger = logging.getLogger(__name__)

_LINE_FORMATS = ("jsonlines", "jsonl", "jl", "csv")


class Feeds:
    def __init__(self, crawler: Crawler, resumable: bool) -> None:
        self._exporter, self._stats = crawler.get_extension(FeedExporter), crawler.stats
        self._is_journaled = resumable and self._exporter is not None
        self._starts_afresh = crawler.settings.getbool("DEDUPSITE_FLUSH_ON_START")
        self._headers: dict[FeedSlot, Header] = {}  # Of the open slots that need a journal.
        self._journals: dict[FeedSlot, Journal] = {}
        self._counts: dict[FeedSlot, int] = {}
        self._failure: OSError | None = None
        self._finished = False
        if self._is_journaled:
            name, jobdir = (
                f"dedupsite-items-{_digest(crawl_name(crawler))}",
                crawler.settings["JOBDIR"],
            )
            self._folder = Path(jobdir, name) if jobdir else Path(data_path(name))
            # Each of these runs after the exporter's own, which was connected earlier.
            crawler.signals.connect(self._on_open, signals.spider_opened)
            crawler.signals.connect(self._on_item, signals.item_scraped)
            crawler.signals.connect(self._on_slot_closed, signals.feed_slot_closed)
            crawler.signals.connect(self._on_all_closed, signals.feed_exporter_closed)

    def flush(self) -> None:
        try:
            if self._failure:
                raise self._failure
            for slot in self._slots():
                if slot.file is not None and _is_streamed(slot) and not slot.file.closed:
                    slot.file.flush()
            for journal in self._journals.values():
                journal.flush()
        except OSError as error:
            raise QueueError(f"a feed cannot be written: {error}") from error

    def close(self, reason: str) -> None:
        """Call it before the feeds close. Another crawler may have died since this one began."""
        self._finished = reason == "finished"
        if self._is_journaled:
            self._recover()

    def _slots(self) -> list[FeedSlot]:
        return self._exporter.slots if self._exporter else []

    def _on_open(self) -> None:
        for journal in Journal.abandoned(self._folder) if self._starts_afresh else ():
            if journal.is_stored:
                journal.delete()
        self._watch_new_slots()
        self._recover()

    def _watch_new_slots(self) -> None:
        for slot in self._slots():
            if slot not in self._counts and _needs_journal(slot):
                self._counts[slot], self._headers[slot] = 0, _header_of(slot)

    def _on_item(self, item: Any) -> None:
        try:
            for slot in self._headers:
                if slot.itemcount > self._counts[slot]:
                    self._record(slot, item)
        except OSError as error:
            self._failure = error  # From now on, no request is acknowledged.
        self._watch_new_slots()

    def _record(self, slot: FeedSlot, item: Any) -> None:
        if slot not in self._journals:
            self._journals[slot] = Journal.create(self._folder, self._headers[slot])
        self._counts[slot] += 1
        self._journals[slot].add(item)

    def _on_slot_closed(self, slot: FeedSlot) -> None:
        self._headers.pop(slot, None)
        self._counts.pop(slot, None)
        if (journal := self._journals.pop(slot, None)) is None:
            return
        if self._stats.get_value(f"feedexport/failed_count/{type(slot.storage).__name__}"):
            logger.warning("The next run exports the items in %s", journal.path)
        elif _is_replaced_by_next_run(slot):
            journal.mark_stored()
        else:
            journal.delete()
        journal.close()

    def _on_all_closed(self) -> None:
        for journal in Journal.abandoned(self._folder) if self._finished else ():
            if journal.is_stored:
                journal.delete()

    def _recover(self) -> None:
        for journal in Journal.abandoned(self._folder):
            try:
                if slots := self._heirs_of(journal):
                    self._export(journal, slots)
            except Exception:
                logger.exception("The items in %s cannot be exported, and stay there", journal.path)

    def _heirs_of(self, journal: Journal) -> list[FeedSlot]:
        """The same feed, or else those with its format, or else all."""
        slots, header = self._slots(), journal.header
        same = [slot for slot in slots if _digest(slot.uri_template) == header.feed]
        if journal.is_stored:  # They are safe, unless this run writes over them.
            return [slot for slot in same if slot in self._headers]
        return same or [slot for slot in slots if slot.format == header.format] or slots

    def _export(self, journal: Journal, slots: list[FeedSlot]) -> None:
        for slot in slots:
            if slot.file is None and journal.header.path == _added_to(slot) != "":
                _cut_unfinished_end(Path(journal.header.path), journal.header.size)
                if slot in self._headers:
                    self._headers[slot] = _header_of(slot)
        count = 0
        for item in journal.items():
            count += 1
            for slot in slots:
                slot.start_exporting()
                assert slot.exporter
                slot.exporter.export_item(item)
                slot.itemcount += 1
                if slot in self._headers:
                    self._record(slot, item)
        self.flush()
        journal.delete()
        logger.info("Exported %d items that an earlier run had scraped", count)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _is_streamed(slot: FeedSlot) -> bool:
    local = isinstance(slot.storage, FileFeedStorage | StdoutFeedStorage)
    return local and not slot.feed_options.get("postprocessing")


def _added_to(slot: FeedSlot) -> str:
    """Return the local file that the feed appends to, if any."""
    storage = slot.storage
    appends = isinstance(storage, FileFeedStorage) and storage.write_mode == "ab"
    return str(Path(storage.path).absolute()) if appends else ""  # type: ignore[attr-defined]


def _is_replaced_by_next_run(slot: FeedSlot) -> bool:
    if _added_to(slot) or isinstance(slot.storage, StdoutFeedStorage):
        return False
    is_dated = "%(time)" in slot.uri_template or "%(batch_time)" in slot.uri_template
    return not is_dated and getattr(slot.storage, "overwrite", True)


def _needs_journal(slot: FeedSlot) -> bool:
    is_safe = _is_streamed(slot) and slot.format in _LINE_FORMATS
    return not is_safe or _is_replaced_by_next_run(slot)


def _header_of(slot: FeedSlot) -> Header:
    path = _added_to(slot)
    size = Path(path).stat().st_size if path and Path(path).is_file() else 0
    return Header(_digest(slot.uri_template), slot.format, path, size)


def _cut_unfinished_end(path: Path, size: int) -> None:
    """What follows a broken gzip stream or JSON array would be unreadable. It is set aside."""
    if path.is_file() and path.stat().st_size > size:
        with path.open("r+b") as file, Path(f"{path}.unfinished").open("ab") as aside:
            file.seek(size)
            shutil.copyfileobj(file, aside)
            aside.flush()
            file.truncate(size)
