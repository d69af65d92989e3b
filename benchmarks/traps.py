"""`traps` beside `dedup`, and a crawl's links checked in batches beside one at a time."""

import argparse
import os
import subprocess
import time
from collections.abc import AsyncIterator
from http.client import HTTPConnection
from itertools import islice
from typing import Any

from benchmarks.api import new_token, post
from benchmarks.support.measure import DEDUPSITE, PYTHON, measure, median_run, print_row
from benchmarks.support.servers import HOST, scratch_site
from dedupsite.stack import services
from dedupsite.stack.processes import Group

_LINKS, _LINKS_A_PAGE = 5000, 50
_SCHEDULERS = {
    "In batches": "dedupsite.frontier.scrapy.Scheduler",
    "One at a time": "scrapy.core.scheduler.Scheduler",
}


def check_links(path: str, collection: str, scheduler: str) -> None:
    """Print the seconds until each link is queued or filtered. None is requested."""
    from scrapy import Request, Spider
    from scrapy.crawler import CrawlerProcess
    from scrapy.utils.asyncio import sleep

    with open(path, encoding="utf-8") as lines:
        urls = [line.strip() for line in islice(lines, _LINKS)]

    class Links(Spider):
        name = "links"

        async def start(self) -> AsyncIterator[Any]:
            engine, stats, started = self.crawler.engine, self.crawler.stats, time.perf_counter()
            engine.pause()
            for number, url in enumerate(urls, 1):
                engine.crawl(Request(url))
                if not number % _LINKS_A_PAGE:
                    await sleep(0)
            counted = ("scheduler/enqueued", "dupefilter/filtered")
            while sum(stats.get_value(name, 0) for name in counted) < len(urls):
                await sleep(0.01)
            print(time.perf_counter() - started, flush=True)
            os._exit(0)
            yield

    own = {"DEDUPSITE_FILTER_URL": collection, "SCHEDULER": scheduler, "LOG_LEVEL": "ERROR"}
    quiet = {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = CrawlerProcess({"ADDONS": {"dedupsite.frontier.scrapy.Addon": 0}, **own, **quiet})
    process.crawl(Links)
    process.start()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", help="a plain list of valid URLs")
    parser.add_argument("--links", nargs=2, metavar=("COLLECTION", "SCHEDULER"), help="only crawl")
    arguments = parser.parse_args()
    if arguments.links:
        check_links(arguments.list, *arguments.links)
        return
    passes = [
        [measure(*DEDUPSITE, name, arguments.list) for name in ("dedup", "traps")] for _ in "123"
    ]
    plain, ours = (median_run(list(runs)) for runs in zip(*passes, strict=True))
    print_row("Run", "Seconds", "Peak MB", "Over `dedup`", head=True)
    for name, run in (("`dedup`", plain), ("`traps`", ours)):
        print_row(name, f"{run.seconds:.1f}", run.megabytes, f"{run.seconds / plain.seconds:.2f}")
    rates = {}
    with scratch_site():
        token, port = new_token(), services.free_port(HOST, 0)
        os.environ["DEDUPSITE_TOKEN"] = token
        with Group(services.web_server(HOST, port)):
            for number, (name, scheduler) in enumerate(_SCHEDULERS.items()):
                post(HTTPConnection(HOST, port), token, "/collections", {"name": f"c{number}"})
                url = f"http://{HOST}:{port}/api/v1/collections/c{number}"
                command = [*PYTHON, "benchmarks.traps", arguments.list, "--links", url, scheduler]
                rates[name] = _LINKS / float(subprocess.check_output(command))
    print()
    print_row("Links checked", "A second", "Ratio", head=True)
    for name, rate in rates.items():
        print_row(name, rate, f"{rate / rates['One at a time']:.1f}")


if __name__ == "__main__":
    main()
