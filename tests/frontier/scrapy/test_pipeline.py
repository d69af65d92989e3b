"""The item pipeline, in real Scrapy processes."""

import json
import random
import time
from pathlib import Path

import pytest

from tests.support.commands import wait_for
from tests.support.crawling import crawler, finished, serving, stat

pytestmark = pytest.mark.slow

SPIDER = Path(__file__).with_name("items_spider.py")
ADD_ON = {"ADDONS": json.dumps({"dedupsite.frontier.scrapy.Addon": 0})}
TWISTED = {"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"}
TWISTED["FORCE_CRAWLER_PROCESS"] = 1
lasting = pytest.mark.parametrize("backend", ["disk", "redis"])


@pytest.fixture
def site():
    with serving(0) as started:
        yield started


@pytest.fixture
def start(processes, site, tmp_path):
    def started(items, url="", **settings):
        site.special[path := f"/{len(site.special)}"] = [(200, {}, json.dumps(items))]
        usual = {"DEDUPSITE_ITEM_KEY": "sku", "DEDUPSITE_ITEM_CHANGES": "price"}
        usual |= {"DEDUPSITE_ITEM_STORE_URL": url, "DEDUPSITE_LEASE_SECONDS": 2, "FOLDER": tmp_path}
        return crawler(processes, site, SPIDER, site.address + path, **usual | settings)

    return started


@pytest.fixture
def crawl(start, processes):
    return lambda *given, **settings: finished(processes, start(*given, **settings))


@pytest.fixture
def stored(tmp_path):
    (path := tmp_path / "stored").touch()
    return lambda field: [json.loads(line).get(field) for line in path.read_text().splitlines()]


def counts(log, *names):
    return [stat(log, f"dedupsite/items/{name}") for name in names]


def article(seed, ending=""):
    rng = random.Random(seed)
    words = ("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(300))
    return f"{' '.join(words)} {ending}"


@lasting
def test_a_price_that_comes_back_passes_in_each_run(crawl, stored, url):
    logs = [crawl([{"sku": 1, "price": price}], url) for price in (10, 10, 11, 10)]
    assert stored("price") == [10, 11, 10]
    names = "passed/new", "dropped/duplicate", "passed/changed"
    assert [counts(log, *names) for log in logs] == [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]]


@pytest.mark.parametrize("settings", [{}, ADD_ON, TWISTED, {"TWISTED_REACTOR_ENABLED": 0}])
def test_copies_on_one_page_wait_for_the_first_ones_outcome(crawl, stored, settings):
    fates = ["refuse", "drop", "fail", "", ""]
    items = [{"sku": 1, "price": 10, "then": then} for then in fates]
    items += [{"sku": "1", "price": price} for price in (11, 11, 10)] + [{}, {}]
    log = crawl(items, **settings)
    assert [price for price in stored("price") if price] == [10, 11, 10]
    assert counts(log, "without_key", "dropped/duplicate") == [2, 2]
    assert counts(log, "not_remembered/dropped_later", "not_remembered/failed_later") == [1, 1]
    assert stat(log, "item_scraped_count") == 5


@lasting
def test_two_processes_store_each_item_once(start, processes, site, stored, url):
    site.before_answer = lambda _: wait_for(lambda: len(site.hits) == 2)
    items = [{"sku": n, "body": article(n)} for n in range(2500)]
    settings = {"DEDUPSITE_ITEM_TEXT": "body", "CONCURRENT_ITEMS": 2500}  # More than a batch.
    pair = [
        start(each, url, DEDUPSITE_LEASE_SECONDS=30, **settings) for each in (items, items[::-1])
    ]
    logs = [finished(processes, each) for each in pair]
    assert sorted(stored("sku")) == list(range(2500))
    assert sum(counts(log, "dropped/duplicate")[0] for log in logs) == 2500


@lasting
@pytest.mark.parametrize("fate", ["store", "fail", "kill"])
def test_a_copy_waits_for_another_process(start, processes, site, stored, url, tmp_path, fate):
    first = start([{"sku": 1, "by": "first", "then": f"wait {fate}"}], url)
    wait_for((tmp_path / "waiting").exists)
    second = start([{"sku": 1, "by": "second"}, {"sku": 2, "by": "other"}], url)
    wait_for(lambda: stored("by"))
    if fate == "store":
        time.sleep(3)  # Longer than the lease.
    elif fate == "kill":
        processes.kill(first)
    (tmp_path / "go").touch()
    finished(processes, second)
    assert stored("by") == ["other", "first" if fate == "store" else "second"]


@pytest.mark.parametrize("settings", [{}, ADD_ON])
@pytest.mark.parametrize("name", ["out.jsonl", "out.json"])
def test_a_kill_loses_no_item_of_a_feed(start, crawl, processes, stored, tmp_path, name, settings):
    feed, whole = tmp_path / name, name.endswith(".json")
    feeds = {str(feed): {"format": feed.suffix[1:], "overwrite": whole}}
    settings = settings | {"FEEDS": json.dumps(feeds), "JOBDIR": tmp_path / "job"}
    items = [{"sku": n} for n in range(20)]
    # The copy of 0 is let through only once 0 has been remembered.
    doomed = start([*items, {"sku": 0, "price": 1, "then": "wait"}], **settings)
    wait_for((tmp_path / "waiting").exists)
    processes.kill(doomed)
    (tmp_path / "go").touch()
    assert counts(crawl([*items, {"sku": 20}], **settings), "passed/new")[0] < 21
    text = feed.read_text()
    exported = json.loads(text) if whole else map(json.loads, text.splitlines())
    assert {item["sku"] for item in exported} == set(range(21))
    assert not list((tmp_path / "job").glob("dedupsite-items-*/*"))


def test_an_item_that_a_feed_cannot_write_is_not_remembered(crawl, tmp_path):
    feeds = json.dumps({str(feed := tmp_path / "out.jsonl"): {"format": "jsonl"}})
    log = crawl([{"sku": 1, "then": "spoil"}, {"sku": 1}, {"sku": 1}], FEEDS=feeds)
    assert feed.read_text() == '{"sku": 1}\n'
    assert counts(log, "not_remembered/feed_failed", "dropped/duplicate") == [1, 1]


@lasting
def test_near_duplicates_go_once_one_of_them_is_stored(crawl, stored, url):
    failing = {"sku": 1, "body": article(0), "then": "fail"}
    reposts = [{"sku": n, "body": article(0, f"Seen on site {n}.")} for n in (2, 3, 4)]
    crawl([failing, *reposts[:2], {"sku": 5}], url, DEDUPSITE_ITEM_TEXT="body")
    later = [reposts[2], reposts[0] | {"price": 9}, {"sku": 6, "body": article(1)}]
    log = crawl(later, url, DEDUPSITE_ITEM_TEXT="body")
    assert sorted(stored("sku")) == [2, 2, 5, 6]
    assert counts(log, "dropped/near_duplicate", "passed/changed", "passed/new") == [1, 1, 1]


def test_a_text_that_was_dropped_later_drops_no_other(crawl, stored):
    words = article(0).split()
    parts = [words, words[:195], words[105:], words[:195]]  # Each is like the whole.
    items = [{"sku": n, "body": " ".join(part)} for n, part in enumerate(parts)]
    items[0]["then"] = "drop"
    crawl(items, DEDUPSITE_ITEM_TEXT="body")
    assert sorted(stored("sku")) == [1, 2]


def test_a_text_needs_no_key(crawl, stored):
    items = [{"n": n, "body": article(n // 2, str(n))} for n in range(4)]
    crawl(items, DEDUPSITE_ITEM_KEY="", DEDUPSITE_ITEM_CHANGES="", DEDUPSITE_ITEM_TEXT="body")
    assert sorted(stored("n")) == [0, 2]


@pytest.mark.parametrize("comes_back", [True, False])
def test_an_outage_loses_no_item(start, processes, stored, redis_server, tmp_path, comes_back):
    items = [{"sku": 1, "then": "wait"}, {"sku": 1}, {"sku": 1, "price": 2}]
    process = start(items, redis_server.url, DEDUPSITE_OUTAGE_SECONDS=60 if comes_back else 0.5)
    wait_for((tmp_path / "waiting").exists)
    redis_server.ask_to_stop()
    redis_server.await_stop()
    (tmp_path / "go").touch()
    wait_for(lambda: "The items wait: cannot use the item store" in processes.output(process))
    if comes_back:
        redis_server.start()
    log = finished(processes, process, "finished" if comes_back else "dedupsite_outage")
    assert stored("price") == ([None, 2] if comes_back else [None, None, 2])
    assert counts(log, "passed/unchecked") == [0 if comes_back else 2]


def test_a_wrong_setting_stops_the_crawl_at_the_start(start, crawl, processes, site, tmp_path):
    crawl([], url := f"disk://{tmp_path}/store")
    site.hits.clear()
    for cause, given, settings in [
        ("needs DEDUPSITE_ITEM_KEY", "", {"DEDUPSITE_ITEM_KEY": ""}),
        ("key fields ['sku'], not ['id']", url, {"DEDUPSITE_ITEM_KEY": "id"}),
        ("cannot use the item store 'items' in Redis", f"unix://{tmp_path}/none", ADD_ON),
        ("DEDUPSITE_ITEM_STORE_URL: the URL must start with", "folder", {}),
    ]:
        process = start([{"sku": 1}], given, **settings)
        assert process.wait(90) == 1
        assert cause in processes.output(process)
    assert not site.hits
