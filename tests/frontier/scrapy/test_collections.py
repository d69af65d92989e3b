"""Real Scrapy processes that send to a collection, and take its advice."""

import json
import random
import re
import socket
import threading
from contextlib import suppress
from uuid import uuid4

import pytest

from dedupsite.api.tokens import create_token
from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.records import all_entries
from dedupsite.review.decisions.traps import exclude_trap, listed_traps
from dedupsite.review.suggestions.accept import accept, open_suggestions
from dedupsite.review.suggestions.search import request_search
from filters.traps import this_month
from tests.support.commands import wait_for
from tests.support.crawling import crawler, finished, serving, stat
from tests.support.review import settle
from tests.support.texts import article
from tests.support.uploads import current, kept

FIRST = this_month() - 6


def month_path(month):
    return f"/events?month={month // 12}-{month % 12 + 1:02}"


def messy(path):
    """Twenty articles and three months with events, among trackers, sessions and empty months."""
    if found := re.search(r"month=(\d+)-(\d+)", path):
        month = 12 * int(found[1]) + int(found[2]) - 1
        text = article(month) if month < FIRST + 3 else "Nothing is on."
        onward = f'<a href="{month_path(month + 1)}">Next</a>' * (month < FIRST + 70)
        return 200, {}, f"<title>Events</title><h1>{found[0][6:]}</h1><p>{text}</p>{onward}"
    if path == "/old":
        return 301, {"Location": "/page/0"}, ""
    number = int(re.search(r"/page/(\d+)", path)[1])
    targets = [(number + 1) % 20, random.Random(number).randrange(20)]
    visit = uuid4().hex if "?" not in path else "0a" * 16
    endings = ("", f"?utm_source={number}", f"?visit={visit}")
    links = [f"/page/{n}{end}" for n in targets for end in endings] + [month_path(FIRST), "/old"]
    menu = "".join(f'<a href="{link}">x</a>' for link in links)
    return (
        200,
        {},
        f"<title>Page {number}</title><nav>{menu}</nav><main><p>{article(number)}</main>",
    )


class Relay(socket.socket):
    """It stands between a crawler and the site, so that the site can seem down."""

    def __init__(self, port):
        super().__init__()
        self.bind(("127.0.0.1", 0))
        self.listen()
        self.port, self.is_up = port, True
        self.url = f"http://127.0.0.1:{self.getsockname()[1]}/api/v1/collections/c"
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with suppress(OSError):
            while True:
                near, far = self.accept()[0], socket.create_connection(("localhost", self.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    def carry(self, source, target):
        with source, suppress(OSError):
            while (data := source.recv(65536)) and self.is_up:
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relay(live_server, admin_user, monkeypatch):
    get_or_create_collection("c")
    monkeypatch.setenv("DEDUPSITE_TOKEN", create_token(admin_user)[1])
    with Relay(live_server.thread.port) as started:
        yield started


@pytest.mark.slow
def test_the_next_crawl_makes_under_half_the_requests(processes, relay, tmp_path):
    def crawl(**settings):
        site.hits.clear()
        own = {"DEDUPSITE_COLLECTION_URL": relay.url, "DEDUPSITE_PRESET": "safe"} | settings
        log = finished(processes, crawler(processes, site, start=f"{site.address}/page/0", **own))
        return log, [path for _, path, _ in site.hits]

    with serving(0) as site:
        site.answer = messy
        log, before = crawl(DEDUPSITE_SEND_RESPONSES=1, JOBDIR=tmp_path)
        settle()
        assert stat(log, "dedupsite/responses/sent") == len(before) == current().records
        request_search(current().pk)
        settle()
        traps = listed_traps(current())
        assert {found.kind for _, found, _ in traps} == {"calendar", "session"}
        for key, *_ in traps:
            exclude_trap(current(), key, None)
        settle()
        accept(current().pk, open_suggestions(current()))
        settle()
        log, after = crawl()
    assert len(after) < len(before) / 2
    assert sorted(site.fetched().elements()) == list(range(20))
    assert {*map(month_path, range(FIRST, FIRST + 3))} <= {*after}
    assert stat(log, "dedupsite/skipped/trap/calendar") == 1
    assert re.search("dedupsite/skipped/rule/.*visit", log)


@pytest.mark.slow
def test_responses_wait_while_the_site_is_down(processes, relay, tmp_path):
    settings = {
        "DEDUPSITE_COLLECTION_URL": relay.url,
        "DEDUPSITE_SEND_RESPONSES": 1,
        "JOBDIR": tmp_path,
    }
    with serving(5) as site:
        relay.is_up = False
        log = finished(processes, crawler(processes, site, **settings))
        assert "goes on without the collection's rules" in log
        assert "Responses are left in" in log
        relay.is_up = True
        finished(processes, crawler(processes, site, **settings))
    settle()
    assert site.once_each()
    assert len(kept(current())) == 5
    assert all(entry.text_number for entry in all_entries(current()))


@pytest.mark.slow
def test_links_wait_while_the_collection_that_filters_them_is_down(processes, relay, tmp_path):
    def go_down(_):
        relay.is_up &= len(site.hits) != 3

    feeds = json.dumps({str(tmp_path / "items"): {"format": "jsonlines"}})
    settings = {"DEDUPSITE_FILTER_URL": relay.url, "DEDUPSITE_LEASE_SECONDS": 2, "FEEDS": feeds}
    with serving(60) as site:
        site.before_answer = go_down
        process = crawler(processes, site, **settings)
        wait_for(lambda: "The crawl waits, and keeps its requests" in processes.output(process))
        relay.is_up = True
        log = finished(processes, process)
    assert site.fetched().keys() == set(range(60))
    assert len(site.hits) == len(kept(current())) == stat(log, "scheduler/enqueued")
    assert current().records == len(site.hits) + stat(log, "dupefilter/filtered")
