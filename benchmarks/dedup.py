"""`dedup` in memory and into MariaDB, beside Scrapy's dupefilters and the database's own loader."""

import os
import time
from pathlib import Path

from redis import Redis

from benchmarks.support.measure import (
    DEDUPSITE,
    PYTHON,
    Run,
    given_list,
    measure,
    median_run,
    print_row,
)
from benchmarks.support.servers import query, scratch_site, stored_bytes

PASSES = 3
_TABLES = ("record", "rejection", "url", "duplicate", "repeat", "host")


def load_data(home: Path) -> Run:
    """Empty the tables that an import has filled, and time the loading of the same rows."""
    files = {f"catalog_{name}": str(home / f"{name}.rows") for name in _TABLES}
    for table, path in files.items():
        query(f"SELECT * FROM {table} INTO OUTFILE %s CHARACTER SET binary", path)
        query(f"TRUNCATE TABLE {table}")
    started = time.perf_counter()
    for table, path in files.items():
        query(f"LOAD DATA INFILE %s INTO TABLE {table} CHARACTER SET binary", path)
    seconds = time.perf_counter() - started
    return Run(seconds, 0, query("SELECT COUNT(*) FROM catalog_url")[0][0])


def main() -> None:
    path, records = given_list(__doc__)
    ours, peer = [*DEDUPSITE, "dedup", path], [*PYTHON, "benchmarks.support.peers", path]
    in_memory, scrapy, imports, loads = [], [], [], []
    for _ in range(PASSES):
        in_memory.append(measure(*ours))
        scrapy.append(measure(*peer))
        with scratch_site() as home:
            measure(*DEDUPSITE, "migrate")
            imports.append(measure(*ours, "--collection=benchmark"))
            in_tables = stored_bytes("catalog")
            loads.append(load_data(home))
    with scratch_site():
        scrapy_redis = measure(*peer, os.environ["REDIS_URL"])
        in_redis = Redis.from_url(os.environ["REDIS_URL"]).memory_usage("seen", samples=0)

    def row(name: str, runs: list[Run], stored: int = 0, against: list[Run] | None = None) -> None:
        run = median_run(runs)
        ratio = f"{run.seconds / median_run(against).seconds:.2f}" if against else ""
        size = stored and stored / run.lines
        print_row(name, records / run.seconds, run.megabytes or "", run.lines, size or "", ratio)

    print_row(
        "Run", "Records/s", "Peak MB", "New", "Bytes a new URL", "Ours, times as fast", head=True
    )
    row("`dedup`", in_memory)
    row("Scrapy's RFPDupeFilter", scrapy, against=in_memory)
    row("`dedup --collection`", imports, in_tables)
    row("scrapy-redis's dupefilter", [scrapy_redis], in_redis or 0, imports)
    row("`LOAD DATA`", loads, against=imports)


if __name__ == "__main__":
    main()
