"""Real Scrapy processes on a test site."""

import json
import signal
from pathlib import Path

import pytest

from dedupsite.api.tokens import create_token
from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.frontier import open_queue
from filters.rules import Rules
from tests.support.commands import wait_for
from tests.support.crawling import crawler, finished, serving, stall, stat
from tests.support.uploads import current, kept

HABITS = Path(__file__).with_name("habits_spider.py")


@pytest.fixture
def site(request):
    with serving(getattr(request, "param", 60)) as started:
        yield started


def two_crawlers(processes, site, url, **settings):
    """The queue is paused until both are up, so that the first cannot do it all."""
    with open_queue(url, name="site", order="priority") as queue:
        queue.pause()
        settings["DEDUPSITE_QUEUE_URL"] = url
        pair = [crawler(processes, site, USER_AGENT=agent, **settings) for agent in "ab"]
        wait_for(lambda: all("Crawled 0 pages" in processes.output(each) for each in pair))
        queue.resume()
    return pair


@pytest.mark.slow
@pytest.mark.parametrize("site", [500], indirect=True)
@pytest.mark.parametrize("own_filter", [False, True])
def test_two_processes_fetch_each_page_once(processes, site, redis_server, own_filter):
    url = redis_server.url
    pair = two_crawlers(processes, site, url, DEDUPSITE_FILTER_URL=url * own_filter)
    logs = [finished(processes, each) for each in pair]
    assert site.once_each()
    assert {agent for agent, _, _ in site.hits} == {"a", "b"}
    for name in ("scheduler/enqueued", "scheduler/dequeued", "item_scraped_count"):
        assert sum(stat(log, name) for log in logs) == 500
    assert sum(stat(log, "dupefilter/filtered") for log in logs) == 499 + 3 * 500 + 1
    assert open_queue(url, name="site").counts() == (0, 0, 0, False)


@pytest.mark.slow
@pytest.mark.parametrize("site", [500], indirect=True)
def test_every_page_is_fetched_though_a_process_is_killed(processes, site, redis_server):
    stalled, over = stall(site, "a", after=30)
    doomed, other = two_crawlers(processes, site, redis_server.url, DEDUPSITE_LEASE_SECONDS=2)
    assert stalled.wait(90)
    processes.kill(doomed)
    over.set()
    finished(processes, other)
    assert site.fetched().keys() == set(range(500))
    assert 500 < site.fetched().total() < 600


@pytest.mark.slow
def test_a_crawl_on_disk_resumes_after_a_kill_and_after_a_stop(processes, site, tmp_path):
    settings = {"JOBDIR": tmp_path / "a job?", "DEDUPSITE_LEASE_SECONDS": 2}
    stalled, over = stall(site, None, after=3)
    doomed = crawler(processes, site, **settings)
    assert stalled.wait(90)
    processes.kill(doomed)
    over.set()
    stopped = crawler(processes, site, CLOSESPIDER_PAGECOUNT=5, **settings)
    finished(processes, stopped, "closespider_pagecount")
    assert "Resuming crawl" in finished(processes, crawler(processes, site, **settings))
    assert site.fetched().keys() == set(range(60))
    site.hits.clear()
    finished(processes, crawler(processes, site, DEDUPSITE_FLUSH_ON_START=1, **settings))
    assert site.once_each()


@pytest.mark.slow
def test_a_slow_answer_keeps_its_lease_and_an_outage_loses_nothing(processes, site, redis_server):
    stalled, over = stall(site, None, after=4)
    url = redis_server.url
    process = crawler(processes, site, DEDUPSITE_QUEUE_URL=url, DEDUPSITE_LEASE_SECONDS=2)
    assert stalled.wait(90)
    over.wait(3)
    assert set(site.fetched().values()) == {1}
    redis_server.ask_to_stop()
    redis_server.await_stop()
    over.set()
    wait_for(lambda: "The crawl waits: cannot use the queue" in processes.output(process))
    redis_server.start()
    finished(processes, process)
    assert site.fetched().keys() == set(range(60))


@pytest.mark.slow
def test_a_lasting_outage_ends_the_crawl_and_an_idle_one_can_wait(processes, site, redis_server):
    settings = {"DEDUPSITE_OUTAGE_SECONDS": 0.5, "DEDUPSITE_IDLE_SECONDS": 90}
    process = crawler(processes, site, DEDUPSITE_QUEUE_URL=redis_server.url, **settings)
    with open_queue(redis_server.url, name="site", order="priority") as queue:
        wait_for(lambda: site.once_each() and not any(queue.counts()))
        queue.put_many([{"url": site.start, "callback": "__init__"}, 7, f"{site.address}/late"])
        wait_for(lambda: site.hits[-1][1] == "/late")
        assert [letter.reason.partition(": ")[2] for letter in queue.dead_letters(9)] == [
            "the spider has no method '__init__'",
            "it is neither a URL nor an object with one",
        ]
    redis_server.ask_to_stop()
    finished(processes, process, "dedupsite_outage")


_KILLED_IN_THE_GAP = """
import os
from dedupsite.frontier.scrapy import DupeFilter

class Dying(DupeFilter):
    def request_seen(self, request):
        if not (seen := super().request_seen(request)) and "/1?" in request.url:
            os.kill(os.getpid(), 9)
        return seen
"""


@pytest.mark.slow
def test_a_kill_just_after_a_separate_filter_recorded_loses_nothing(
    processes, site, redis_server, tmp_path, monkeypatch
):
    (tmp_path / "dying.py").write_text(_KILLED_IN_THE_GAP)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    settings = {"JOBDIR": tmp_path / "job", "DEDUPSITE_FILTER_URL": redis_server.url}
    settings["DEDUPSITE_LEASE_SECONDS"] = 1
    doomed = crawler(processes, site, DUPEFILTER_CLASS="dying.Dying", **settings)
    assert doomed.wait(90) == -signal.SIGKILL
    finished(processes, crawler(processes, site, **settings))
    assert site.fetched().keys() == set(range(60))


def test_scrapys_habits_give_the_same_items_and_stats_as_without_the_add_on(processes, tmp_path):
    def crawl(name, **settings):
        with serving(0) as site:
            site.special = {
                "/flaky": [(503, {}, ""), (200, {}, "")],
                "/missing": [(404, {}, "")],
                "/moved": [(301, {"Location": "/there"}, "")],
                "/folder": [(301, {"Location": "/folder/"}, "")],
                "/loop": [(302, {"Location": "/loop"}, "")],
            }
            feeds = json.dumps({str(tmp_path / name): {"format": "jsonlines"}})
            log = finished(
                processes, crawler(processes, site, HABITS, site.address, FEEDS=feeds, **settings)
            )
        names = ["scheduler/enqueued", "scheduler/dequeued", "dupefilter/filtered", "retry/count"]
        return (
            sorted((tmp_path / name).read_text().splitlines()),
            sorted(site.hits),
            [path for _, path, _ in site.hits if "rank" in path],
            [stat(log, each) for each in names],
        )

    addons = json.dumps({"dedupsite.frontier.scrapy.Addon": 0})
    ours = crawl("ours", ADDONS=addons, DEDUPSITE_IGNORE="trailing-slash")
    assert ours == crawl("stock")
    assert len(ours[0]) == 21
    assert ours[2] == [f"/rank/-{n}" for n in (*range(10, 90, 10), 85, 90)]


def test_what_a_crawl_has_seen_shows_in_its_collection(processes, site, live_server, admin_user):
    get_or_create_collection("商店", Rules.of("trackers", ["trailing-slash"]))
    site.pages, start = 12, f"{site.address}/folder"
    site.special = {
        "/folder": [(301, {"Location": "/folder/"}, "")],
        "/folder/": [(301, {"Location": site.start}, "")],
    }
    settings = {
        "DEDUPSITE_FILTER_URL": f"{live_server.url}/api/v1/collections/商店",
        "start": start,
    }
    refused = crawler(processes, site, DEDUPSITE_TOKEN="wrong", **settings)
    refused.wait(90)
    assert "the collection cannot be used: it answered 401" in processes.output(refused)
    token = create_token(admin_user)[1]
    finished(processes, crawler(processes, site, DEDUPSITE_TOKEN=token, **settings))
    assert site.once_each()
    assert len(kept(current("商店"))) == 13
