"""What the clean list costs: for ten more URLs as a collection grows, and for one huge site."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.inputs.lists import crawl_like
from benchmarks.support.measure import DEDUPSITE, Run, measure, median_run, print_row
from benchmarks.support.servers import scratch_site

REPEATS = 5
_WORK = [*DEDUPSITE, "work", "--until-idle"]


def written(path: Path, urls: Iterator[str], count: int) -> str:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{url}\n" for url in islice(urls, count))
    return str(path)


def one_host(host: str = "shop.example.com") -> Iterator[str]:
    """Of every ten URLs, one is the one before it with a tracker."""
    for number in range(10**10):
        if number % 10 == 9:
            yield f"https://{host}/c{(number - 1) % 97}/item/{number - 1}?utm_source=mail"
        else:
            yield f"https://{host}/c{number % 97}/item/{number}"


def ten_more(size: int) -> tuple[Run, Run]:
    """Return the worker's run after ten URLs of a new site, and one with nothing to do."""
    with scratch_site() as home:
        measure(
            *DEDUPSITE, "dedup", written(home / "list", crawl_like(size), size), "--collection=c"
        )
        measure(*_WORK)
        runs, idle = [], []
        for number in range(REPEATS):
            more = written(home / "more", one_host(f"new{number}.example.net"), 10)
            measure(*DEDUPSITE, "dedup", more, "--collection=c", "--background")
            runs.append(measure(*_WORK))
            idle.append(measure(*_WORK))
    return median_run(runs), median_run(idle)


def one_large_site(count: int) -> None:
    print_row(f"{count:,} URLs on one host", "Seconds", "Peak MB", "URLs printed", head=True)
    with scratch_site() as home:
        path = written(home / "list", one_host(), count)
        for name, words in {
            "`clean` on the file": ["clean", path],
            "Import": ["dedup", path, "--collection=c"],
            "`export`, with the analysis": ["export", "c"],
            "`export` again": ["export", "c"],
        }.items():
            print_row(name, *measure(*DEDUPSITE, *words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collection", type=int, default=1_000_000, metavar="URLS")
    parser.add_argument("--site", type=int, default=10_000_000, metavar="URLS")
    arguments = parser.parse_args()
    print_row("URLs stored", "Ten more, s", "Without start-up, s", head=True)
    costs = []
    for size in (arguments.collection // 10, arguments.collection):
        run, idle = ten_more(size)
        costs.append((run.seconds, run.seconds - idle.seconds))
        print_row(size, *(f"{seconds:.2f}" for seconds in costs[-1]))
    print_row("Ratio", *(f"{large / small:.2f}" for small, large in zip(*costs, strict=True)))
    print()
    one_large_site(arguments.site)


if __name__ == "__main__":
    main()
