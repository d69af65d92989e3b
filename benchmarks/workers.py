"""Signing stored texts with two Celery worker processes, beside one."""

import argparse
import json
import time
from statistics import median

from benchmarks.inputs.corpus import documents
from benchmarks.support.measure import DEDUPSITE, measure, print_row
from benchmarks.support.servers import celery_worker, query, scratch_site

PASSES = 3
_WORDS = 400
_REBUILD = """
from dedupsite.catalog.models import Collection
from dedupsite.jobs.control import cancel
from dedupsite.jobs.models import Job
from dedupsite.review.clustering.requests import request_rebuild
for job in Job.objects.unfinished():
    cancel(job)
request_rebuild(Collection.objects.get())
"""


def signing() -> bool:
    unfinished = "SELECT 1 FROM jobs_job WHERE state IN ('waiting', 'running') AND kind = %s"
    return bool(query(unfinished, "cluster: sign texts"))


def seconds_of_signing(processes: int) -> float:
    """Have the collection clustered afresh, and time that one stage of it."""
    measure(*DEDUPSITE, "shell", "--command", _REBUILD)
    with celery_worker(processes):
        while not signing():
            time.sleep(0.05)
        started = time.perf_counter()
        while signing():
            time.sleep(0.05)
        return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=120_000)
    count = parser.parse_args().count
    with scratch_site() as home:
        with (path := home / "documents.jsonl").open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in documents(count, _WORDS))
        measure(*DEDUPSITE, "dedup", str(path), "--collection=c")
        passes = [(seconds_of_signing(1), seconds_of_signing(2)) for _ in range(PASSES)]
    one, two = map(median, zip(*passes, strict=True))
    print_row("Processes", "Texts/s", "Ratio", head=True)
    print_row(1, count / one, "")
    print_row(2, count / two, f"{one / two:.2f}")


if __name__ == "__main__":
    main()
