"""A WARC from upload to clean list on the full stack, beside `clean`; many sites on two workers.

It needs MariaDB and Redis. A job's memory is that of the largest worker process while it runs.
"""

import argparse
import gzip
import sys
import tempfile
import time
from filecmp import cmp
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import psutil

from benchmarks.inputs.warcs import SITE, Fetch, fetches
from benchmarks.support.measure import DEDUPSITE, measure, print_row
from benchmarks.support.servers import celery_worker, query, scratch_site

_JOBS = ("import", "analyze")
_POLL_SECONDS = 0.1
_UNDER_WAY = "SELECT kind, state FROM jobs_job WHERE kind IN %s AND state != 'done' ORDER BY id"


class Timing(NamedTuple):
    total: float  # With the commands that upload and export.
    seconds: dict[str, float]  # By kind of job.
    megabytes: dict[str, float]


def through_stack(path: Path, processes: int, expected: Path) -> Timing:
    """The exported list must equal the `expected` one."""
    with scratch_site() as home:
        measure(*DEDUPSITE, "migrate")
        with celery_worker(processes):
            _warm_up(home)
            workers = [p for p in psutil.Process().children(True) if "celery" in p.cmdline()]
            started = time.perf_counter()
            _upload(path, "c")
            seconds, megabytes = _watch(workers)
            measure(*DEDUPSITE, "export", "c", "--output", str(listed := home / "list.txt"))
            total = time.perf_counter() - started
        if not cmp(listed, expected, shallow=False):
            sys.exit(f"The list of {path.name} differs from what `clean` prints.")
    return Timing(total, seconds, megabytes)


def _upload(path: Path, collection: str) -> None:
    measure(*DEDUPSITE, "dedup", str(path), f"--collection={collection}", "--background")


def _warm_up(home: Path) -> None:
    """A site's workers are up before a file comes."""
    (path := home / "first.txt").write_text(SITE)
    _upload(path, "first")
    while query("SELECT 1 FROM jobs_job WHERE state IN ('waiting', 'running')"):
        time.sleep(_POLL_SECONDS)


def _watch(workers: list[psutil.Process]) -> tuple[dict[str, float], dict[str, float]]:
    seconds, megabytes = dict.fromkeys(_JOBS, 0.0), dict.fromkeys(_JOBS, 0.0)
    last = time.perf_counter()
    while jobs := query(_UNDER_WAY, _JOBS):
        if jobs[0][1] == "failed":
            sys.exit(f"The job {jobs[0][0]} failed.")
        time.sleep(_POLL_SECONDS)
        kind, now = jobs[0][0], time.perf_counter()
        seconds[kind], last = seconds[kind] + now - last, now
        megabytes[kind] = max(megabytes[kind], *(p.memory_info().rss / 2**20 for p in workers))
    return seconds, megabytes


def clean(path: Path) -> tuple[float, Path]:
    listed = path.with_name("clean.txt")
    return measure(*DEDUPSITE, "clean", str(path), "--output", str(listed)).seconds, listed


def one_site(folder: Path, pages: int) -> None:
    columns = [f"{kind.capitalize()}, {unit}" for unit in ("s", "MB") for kind in _JOBS]
    print_row("Pages", "`clean`, s", "Upload to list, s", "Ratio", *columns, head=True)
    totals = []
    for count in (pages // 10, pages):
        with (path := folder / "crawl.warc.gz").open("wb") as file:
            file.writelines(gzip.compress(each.as_warc(), 1) for each in islice(fetches(), count))
        alone, listed = clean(path)
        total, seconds, megabytes = through_stack(path, 2, listed)
        cells = _tenths(alone, total), [f"{total / alone:.2f}"], _tenths(*seconds.values())
        print_row(count, *(cell for some in cells for cell in some), *megabytes.values())
        totals.append((alone, total))
    alone, total = (large / small for small, large in zip(*totals, strict=True))
    print(f"\nTen times the pages took {total:.1f} times as long, and {alone:.1f} for `clean`.\n")


def many_sites(path: Path, sites: int, pages: int) -> None:
    """A zip file gets a WARC for each site."""
    with ZipFile(path, "w") if path.suffix == ".zip" else path.open("wb") as file:
        for number in range(sites):
            host = f"https://site{number}.example.org"
            own = (_moved(each, host).as_warc() for each in islice(fetches(seed=number), pages))
            content = b"".join(gzip.compress(record, 1) for record in own)
            if isinstance(file, ZipFile):
                file.writestr(f"{number}.warc.gz", content)
            else:
                file.write(content)
    listed = clean(path)[1]
    one, two = (through_stack(path, processes, listed) for processes in (1, 2))
    print_row(
        f"{path.name}: {sites} sites of {pages} pages", "1 process, s", "2, s", "Ratio", head=True
    )
    rows = {kind.capitalize(): (one.seconds[kind], two.seconds[kind]) for kind in _JOBS}
    rows["Both jobs"] = sum(one.seconds.values()), sum(two.seconds.values())
    rows["Upload to list"] = one.total, two.total
    for name, (slow, fast) in rows.items():
        print_row(name, *_tenths(slow, fast), f"{fast / slow:.2f}")


def _moved(fetch: Fetch, host: str) -> Fetch:
    headers = {name: value.replace(SITE, host) for name, value in fetch.headers.items()}
    return fetch._replace(url=fetch.url.replace(SITE, host), headers=headers)


def _tenths(*numbers: float) -> list[str]:
    return [f"{number:,.1f}" for number in numbers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="?", default=100_000, help="of the large WARC")
    parser.add_argument("--only", choices=("pages", "sites", "zip"), help="run one part")
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--site-pages", type=int, default=100, help="the pages of each site")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only in (None, "pages"):
            one_site(Path(folder), arguments.pages)
        for part, name in (("sites", "sites.warc.gz"), ("zip", "sites.zip")):
            if arguments.only in (None, part):
                many_sites(Path(folder, name), arguments.sites, arguments.site_pages)


if __name__ == "__main__":
    main()
