"""Signing texts, clustering URLs and importing, with two Celery worker processes beside one."""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.inputs.corpus import documents
from benchmarks.inputs.lists import crawl_like
from benchmarks.support.measure import DEDUPSITE, measure, print_row
from benchmarks.support.servers import celery_worker, query, scratch_site

PASSES = 2
_WORDS, _LINES = 400, 400_000
_REBUILD = """
from dedupsite.catalog.models import Collection
from dedupsite.jobs.control import cancel
from dedupsite.jobs.models import Job
from dedupsite.review.requests import request_rebuild
for job in Job.objects.unfinished():
    cancel(job)
request_rebuild(Collection.objects.get())
"""


def is_under_way(kind: str) -> bool:
    unfinished = "SELECT 1 FROM jobs_job WHERE state IN ('waiting', 'running') AND kind = %s"
    return bool(query(unfinished, kind))


def seconds_of(kind: str, processes: int) -> float:
    """From when a worker has begun, until no job of this kind is left."""
    with celery_worker(processes):
        while not (is_under_way(kind) and query("SELECT 1 FROM jobs_job WHERE state = 'running'")):
            time.sleep(0.05)
        started = time.perf_counter()
        while is_under_way(kind):
            time.sleep(0.05)
        return time.perf_counter() - started


def clustering(kind: str, processes: int) -> float:
    measure(*DEDUPSITE, "shell", "--verbosity=0", "--command", _REBUILD)
    return seconds_of(kind, processes)


def importing(path: Path, processes: int) -> float:
    with scratch_site():
        for name in "ab":
            measure(*DEDUPSITE, "dedup", str(path), f"--collection={name}", "--background")
        return seconds_of("import", processes)


def compare(name: str, items: int, seconds: Callable[[int], float]) -> None:
    passes = [(seconds(1), seconds(2)) for _ in range(PASSES)]
    one, two = map(median, zip(*passes, strict=True))
    print_row(name, items / one, items / two, f"{one / two:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=120_000, help="of texts")
    count = parser.parse_args().count
    print_row("Work", "A second, with 1 process", "With 2", "Ratio", head=True)
    with scratch_site() as home:
        with (path := home / "documents.jsonl").open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in documents(count, _WORDS))
        measure(*DEDUPSITE, "dedup", str(path), "--collection=c")
        compare("Signing texts", count, partial(clustering, "cluster: sign texts"))
    with scratch_site() as home:
        (path := home / "list.txt").write_text("\n".join(crawl_like(_LINES)))
        measure(*DEDUPSITE, "dedup", str(path), "--collection=c")
        compare("Clustering one collection", _LINES, partial(clustering, "cluster"))
        compare("Importing into two collections", 2 * _LINES, partial(importing, path))


if __name__ == "__main__":
    main()
