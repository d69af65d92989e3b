"""Feeds that are whole only once they are stored lose no item either."""

import gzip
import json

import pytest

from tests.support.crawling import crawler, finished, serving, stall

pytestmark = pytest.mark.slow

GZIP = {"postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]}
_STORAGE = """
import os, pathlib
from scrapy.extensions.feedexport import BlockingFeedStorage

class Remote(BlockingFeedStorage):
    def __init__(self, uri, *, feed_options=None):
        self.path = pathlib.Path(uri.removeprefix("remote://"))

    def _store_in_thread(self, file):
        if os.environ.get("REMOTE_IS_DOWN"):
            raise OSError("down")
        file.seek(0)
        self.path.write_bytes(file.read())
"""


@pytest.fixture
def site():
    with serving(60) as started:
        yield started


@pytest.fixture
def crawl(processes, site, tmp_path, monkeypatch):
    (tmp_path / "storage.py").write_text(_STORAGE)
    (tmp_path / "out").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def start(uri, options, **settings):
        feed = {uri.format(tmp_path / "out"): {"format": "jl", "fields": ["url"]} | options}
        settings |= {"JOBDIR": tmp_path / "job", "DEDUPSITE_LEASE_SECONDS": 2}
        storages = json.dumps({"remote": "storage.Remote"})
        return crawler(processes, site, FEEDS=json.dumps(feed), FEED_STORAGES=storages, **settings)

    return start


def stored_urls(tmp_path):
    assert not list((tmp_path / "job").glob("dedupsite-items-*/*"))
    items = []
    for path in (tmp_path / "out").iterdir():
        if path.suffix == ".json":
            items += json.loads(path.read_text())
        elif path.suffix != ".unfinished":
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            items += map(json.loads, data.splitlines())
    return {item["url"] for item in items}


@pytest.mark.parametrize(
    ("uri", "options"),
    [
        ("{}/a.gz", GZIP),
        ("{}/a.json", {"format": "json"}),
        ("{}/a.jl", {"overwrite": True}),
        ("remote://{}/%(batch_time)s.jl", {}),
        ("remote://{}/%(batch_id)d.jl", {"batch_item_count": 7}),
    ],
)
def test_a_kill_loses_no_item(processes, site, crawl, tmp_path, uri, options):
    stalled, over = stall(site, None, after=30)
    doomed = crawl(uri, options)
    assert stalled.wait(90)
    over.wait(1)  # For the finished requests to be acknowledged.
    processes.kill(doomed)
    over.set()
    assert "that an earlier run had scraped" in finished(processes, crawl(uri, options))
    assert len(stored_urls(tmp_path)) == 60


def test_neither_a_failed_upload_nor_a_pause_loses_an_item(processes, crawl, tmp_path, monkeypatch):
    for is_down in ("1", ""):
        monkeypatch.setenv("REMOTE_IS_DOWN", is_down)
        paused = crawl("remote://{}/a.jl", {}, CLOSESPIDER_PAGECOUNT=3)
        finished(processes, paused, "closespider_pagecount")
    finished(processes, crawl("remote://{}/a.jl", {}))
    assert len(stored_urls(tmp_path)) == 60
