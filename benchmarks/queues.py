"""The Scrapy scheduler beside scrapy-redis's, and batch calls beside single Redis commands."""

import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from redis import Redis
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.reactor import install_reactor

from dedupsite.frontier import open_queue
from dedupsite.stack.processes import Group
from dedupsite.stack.redis import PrivateRedis

REQUESTS, ITEMS, BATCH, PASSES = 10_000, 100_000, 1000, 3

Rates = tuple[float, float]


class Shop(Spider):
    name = "shop"

    def product(self, response: Any) -> None:
        pass


def urls(count: int) -> list[str]:
    return [f"https://shop{n % 50}.example.com/product/{n}?size={n % 7}" for n in range(count)]


def rate(count: int, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return count / (time.perf_counter() - started)


def through_scheduler(settings: dict[str, Any]) -> Rates:
    """The engine is a stand-in whose requests end at once."""
    crawler: Any = Crawler(Shop, settings | {"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False})
    spider = crawler.spider = Shop.from_crawler(crawler)
    crawler._apply_settings()
    crawler.engine = SimpleNamespace(_slot=SimpleNamespace(inprogress=set()))
    scheduler = build_from_crawler(load_object(crawler.settings["SCHEDULER"]), crawler)
    scheduler.open(spider)
    headers = {"Referer": "https://example.com/"}
    requests = [
        Request(url, spider.product, headers=headers, meta={"depth": 2}) for url in urls(REQUESTS)
    ]
    taken: list[Request] = []
    rates = (
        rate(REQUESTS, lambda: [*map(scheduler.enqueue_request, requests)]),
        rate(REQUESTS, lambda: taken.extend(iter(scheduler.next_request, None))),
    )
    assert len(taken) == REQUESTS
    assert not scheduler.has_pending_requests()
    scheduler.close("finished")
    return rates


def in_batches(url: str, leasing: bool) -> Rates:
    items, starts = urls(ITEMS), range(0, ITEMS, BATCH)
    with open_queue(url) as queue:

        def take() -> object:
            return queue.ack_many(queue.lease_many(BATCH)) if leasing else queue.get_many(BATCH)

        def put() -> None:
            for at in starts:
                queue.put_many(items[at : at + BATCH])

        rates = (
            rate(ITEMS, put),
            rate(ITEMS, lambda: [take() for _ in starts]),
        )
        assert not any(queue.counts())
    return rates


def singly(redis: Redis) -> Rates:
    items = urls(REQUESTS)
    return (
        rate(len(items), lambda: [redis.rpush("peer", item) for item in items]),
        rate(len(items), lambda: [redis.lpop("peer") for _ in items]),
    )


def compare(folder: Path, url: str) -> None:
    redis = Redis.from_url(url)
    ours = {"ADDONS": {"dedupsite.frontier.scrapy.Addon": 0}, "DEDUPSITE_QUEUE_URL": url}
    theirs = {
        "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
        "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
        "REDIS_URL": url,
    }
    peer, single = "scrapy-redis's scheduler", "One RPUSH or LPOP an item"
    runs: dict[str, tuple[Callable[[], Rates], str]] = {
        "Our scheduler": (lambda: through_scheduler(ours), peer),
        peer: (lambda: through_scheduler(theirs), ""),
        "`put_many`, `get_many`": (lambda: in_batches(url, False), single),
        "`put_many`, `lease_many` and `ack_many`": (lambda: in_batches(url, True), single),
        single: (lambda: singly(redis), ""),
        "`put_many`, `get_many` on disk": (lambda: in_batches(f"disk://{folder}", False), ""),
    }
    best = dict.fromkeys(runs, (0.0, 0.0))
    for _ in range(PASSES):
        for name, (run, _) in runs.items():
            redis.flushall()
            put, got = run()
            best[name] = max(best[name][0], put), max(best[name][1], got)
    print("| Run | In/s | Out/s | Ratio in | Ratio out |\n|" + " --- |" * 5)
    for name, (_, against) in runs.items():
        ratios = [f"{best[name][n] / best[against][n]:.1f}" if against else "" for n in (0, 1)]
        print(f"| {name} | {best[name][0]:,.0f} | {best[name][1]:,.0f} | {' | '.join(ratios)} |")


def main() -> None:
    install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
    warnings.simplefilter("ignore")  # scrapy-redis uses calls that Scrapy has deprecated.
    with tempfile.TemporaryDirectory() as name:
        server = PrivateRedis(Path(name), Path(name))
        with Group(server):
            compare(Path(name), server.url)


if __name__ == "__main__":
    main()
