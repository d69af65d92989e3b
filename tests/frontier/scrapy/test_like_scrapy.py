"""Scrapy's commands, feeds, cache, `JOBDIR` and delays work as they do without the add-on."""

import json
from collections import Counter

import pytest

from dedupsite.frontier import open_queue
from filters import open_filter
from tests.support.commands import wait_for
from tests.support.crawling import QUIET, crawler, finished, serving, stall, stat

ADDON = json.dumps({"dedupsite.frontier.scrapy.Addon": 0})
STOCK_SCHEDULER = "scrapy.core.scheduler.Scheduler"


@pytest.fixture
def site():
    with serving(60) as started:
        yield started


def spider_file(folder, body):
    head = "from scrapy import Request, Spider\nclass Own(Spider):\n    name = 'site'\n"
    (folder / "own.py").write_text(head + body)
    return folder / "own.py"


_WITH_A_CONTRACT = '''
    def parse(self, response):
        """
        @url {}/asked
        @returns items 1
        """
        yield {{"url": response.url}}
'''
_TWICE = "fetch(scrapy.Request('{0}')), fetch(scrapy.Request('{0}'))"


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("command", "times"),
    [("fetch {0}", 1), ("parse {0}", 1), ("check", 1), ("shell {0} -c 1", 1), ("shell -c", 2)],
)
def test_trying_a_spider_out_leaves_the_crawl_alone(
    processes, site, redis_server, tmp_path, monkeypatch, command, times
):
    spider_file(tmp_path, _WITH_A_CONTRACT.format(site.address))
    shared = dict.fromkeys(("DEDUPSITE_QUEUE_URL", "DEDUPSITE_FILTER_URL"), redis_server.url)
    settings = QUIET | shared | {"ADDONS": ADDON, "SPIDER_MODULES": ["own"]}
    settings["DEDUPSITE_FLUSH_ON_START"] = True
    (tmp_path / "project.py").write_text(f"globals().update({settings!r})")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "project")
    asked = f"{site.address}/asked"
    words = command.format(asked).split() + [_TWICE.format(asked)] * (times - 1)
    with open_queue(redis_server.url, name="site", order="priority") as queue:
        queue.put_many([f"{site.address}/page/{n}" for n in range(30)])
        process = processes.start("scrapy", *words, *["--spider=site"] * (command != "check"))
        assert process.wait(90) == 0, processes.output(process)
        assert queue.counts() == (30, 0, 0, False)
    assert [path for _, path, _ in site.hits] == ["/asked"] * times
    with open_filter(redis_server.url, name="site") as seen:
        assert len(seen) == 0


@pytest.mark.slow
def test_a_kill_loses_no_item_of_a_feed(processes, site, tmp_path):
    def crawl(name):
        feeds = json.dumps({str(tmp_path / name): {"format": "jsonlines", "fields": ["url"]}})
        return crawler(processes, site, FEEDS=feeds, JOBDIR=tmp_path, DEDUPSITE_LEASE_SECONDS=2)

    stalled, over = stall(site, None, after=30)
    doomed = crawl("a")
    assert stalled.wait(90)
    wait_for(lambda: (tmp_path / "a").stat().st_size)
    processes.kill(doomed)
    over.set()
    finished(processes, crawl("b"))
    lines = "".join((tmp_path / name).read_text() for name in "ab").splitlines()
    assert len({json.loads(line)["url"] for line in lines}) == 60


@pytest.mark.parametrize("storage", ["FilesystemCacheStorage", "DbmCacheStorage"])
def test_a_cached_redirect_does_not_answer_for_its_target(processes, site, tmp_path, storage):
    site.special = {"/a?utm_source=x": [(301, {"Location": "/a"}, "")]}
    cache = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": tmp_path}
    cache["HTTPCACHE_STORAGE"] = f"scrapy.extensions.httpcache.{storage}"
    for path in ("/a?utm_source=x", "/a"):
        log = finished(processes, crawler(processes, site, start=site.address + path, **cache))
        assert stat(log, "item_scraped_count") == 1
    assert len(site.hits) == 2


_SHARING = """
    async def start(self):
        parts, same = {}, Request(self.site, dont_filter=True)
        for n in range(3):
            yield Request(f"{self.site}&part={n}", self.part, cb_kwargs={"parts": parts})
            yield same
    def parse(self, response):
        pass
    def part(self, response, parts):
        parts[response.url] = 1
        if len(parts) == 3:
            yield parts
"""


def test_requests_in_memory_share_a_dict(processes, site, tmp_path):
    spider = spider_file(tmp_path, _SHARING)
    log = finished(processes, crawler(processes, site, spider, ADDONS=ADDON))
    assert (stat(log, "item_scraped_count"), len(site.hits)) == (1, 6)


_HOSTS = """
    async def start(self):
        yield Request("data:,")
    def parse(self, response):
        if response.url == "data:,":
            for host in range(5):
                for n in range(40):
                    yield Request(f"http://h{host}.test/{n}", meta={"proxy": self.site})
"""


def test_one_host_does_not_fill_the_downloader(processes, site, tmp_path):
    """The site is the hosts' proxy."""
    settings = {"ADDONS": ADDON, "DOWNLOAD_DELAY": 0.1}
    spider = spider_file(tmp_path, _HOSTS)
    finished(processes, crawler(processes, site, spider, site.address, **settings))
    hosts = [path.split("/")[2] for _, path, _ in site.hits]
    assert set(Counter(hosts).values()) == {40}
    assert len(set(hosts[:60])) == 5


def test_our_dupefilter_alone_resumes_from_jobdir(processes, site, tmp_path):
    settings = {"JOBDIR": tmp_path, "SCHEDULER": STOCK_SCHEDULER}
    stopped = crawler(processes, site, CLOSESPIDER_PAGECOUNT=5, **settings)
    finished(processes, stopped, "closespider_pagecount")
    refused = crawler(processes, site, JOBDIR=tmp_path)
    refused.wait(90)
    assert "only Scrapy's own scheduler can resume" in processes.output(refused)
    finished(processes, crawler(processes, site, **settings))
    assert site.once_each()
