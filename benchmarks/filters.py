"""Each seen-filter's speed and size, beside the usual way of doing the same."""

import argparse
import os
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import blake2b, md5
from pathlib import Path
from typing import Any

import MySQLdb
from pybloomfilter import BloomFilter
from rbloom import Bloom
from redis import Redis

from benchmarks.support.servers import scratch_site
from filters import open_filter
from filters.seen.mysql import _connection_options, table_of

BATCH = 10_000
_SECONDS_OF_SINGLE_CALLS = 3

Add = Callable[[str], object]


def single_rate(add: Add, items: list[str]) -> float:
    started, done = time.perf_counter(), 0
    while done < len(items) and time.perf_counter() - started < _SECONDS_OF_SINGLE_CALLS:
        for item in items[done : done + 500]:
            add(item)
        done += 500
    return done / (time.perf_counter() - started)


def batch_rate(add_many: Callable[[list[str]], object], items: list[str]) -> float:
    started = time.perf_counter()
    for start in range(0, len(items), BATCH):
        add_many(items[start : start + BATCH])
    return len(items) / (time.perf_counter() - started)


def by_bit_calls(redis: Redis, bits: int) -> Add:
    def add(item: str) -> None:
        digest = blake2b(item.encode(), digest_size=40).digest()
        offsets = [int.from_bytes(digest[n : n + 4], "big") % bits for n in range(0, 40, 4)]
        if not all(redis.getbit("peer:bits", offset) for offset in offsets):
            for offset in offsets:
                redis.setbit("peer:bits", offset, 1)

    return add


def by_select_and_insert(cursor: Any) -> Add:
    cursor.execute("CREATE TABLE peer (digest CHAR(32) CHARACTER SET ascii PRIMARY KEY)")

    def add(item: str) -> None:
        digest = [md5(item.encode()).hexdigest()]
        if not cursor.execute("SELECT 1 FROM peer WHERE digest = %s", digest):
            cursor.execute("INSERT INTO peer VALUES (%s)", digest)

    return add


def rows(home: Path, items: list[str]) -> Iterator[str]:
    redis_url, mysql_url = os.environ["REDIS_URL"], os.environ["DATABASE_URL"]
    redis, count = Redis.from_url(redis_url), len(items)
    cursor = MySQLdb.connect(**_connection_options(mysql_url), autocommit=True).cursor()
    bloom = f"capacity={count}&error_rate=0.001"

    def in_redis() -> int:
        return sum(redis.memory_usage(key, samples=0) or 0 for key in redis.scan_iter("*seen*"))

    def in_mysql() -> int:
        cursor.execute(f"ANALYZE TABLE {table_of('seen')}")
        cursor.execute("SHOW TABLE STATUS LIKE %s", [table_of("seen")])
        return int(cursor.fetchone()[6])

    def in_memory(url: str) -> int:
        tracemalloc.start()
        with open_filter(url) as seen:
            seen.add_many(items)
            size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        return size

    backends: list[tuple[str, str, Callable[[], int], str, Add | None]] = [
        ("Memory", "memory://", lambda: in_memory("memory://"), "", None),
        (
            "Redis set",
            redis_url,
            in_redis,
            "one SADD an item",
            lambda item: redis.sadd("peer", md5(item.encode()).hexdigest()),
        ),
        ("MySQL", mysql_url, in_mysql, "SELECT, then INSERT", by_select_and_insert(cursor)),
        *(
            (
                f"Berkeley DB, {m}",
                f"bdb://{home}/{m}?method={m}",
                partial(os.path.getsize, home / m / "seen.db"),
                "",
                None,
            )
            for m in ("btree", "hash")
        ),
        (
            "Bloom in memory",
            f"bloom://?{bloom}",
            lambda: in_memory(f"bloom://?{bloom}"),
            "rbloom's `add`",
            Bloom(count, 0.001).add,
        ),
        (
            "Bloom file",
            f"bloom://{home}/bloom?{bloom}",
            lambda: (home / "bloom").stat().st_size,
            "pybloomfiltermmap3's `add`",
            BloomFilter(count, 0.001, str(home / "peer")).add,
        ),
        (
            "Bloom in Redis",
            f"{redis_url.replace('://', '+bloom://')}&{bloom}",
            in_redis,
            "GETBIT and SETBIT",
            by_bit_calls(redis, 15 * count),
        ),
    ]
    for name, url, size, peer_name, peer in backends:
        redis.flushall()
        with open_filter(url) as seen:
            seen.add_many(items[:10])  # Loads the compiled code.
            single = single_rate(seen.add, items[10:])
            seen.clear()
            many = batch_rate(seen.add_many, items)
        row = f"| {name} | {size() / count:.1f} | {many:,.0f} | {single:,.0f} | {peer_name} |"
        theirs = single_rate(peer, items) if peer else 0
        yield f"{row} {theirs:,.0f} | {many / theirs:.1f} |" if peer else f"{row} | |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1_000_000)
    items = [
        f"https://shop{n % 97}.example.com/item/{n}?colour=red"
        for n in range(parser.parse_args().count)
    ]
    print("| Backend | Bytes an item | `add_many`/s | `add`/s | Peer | Its rate | Ratio |")
    print("|" + " --- |" * 7)
    with scratch_site() as home:
        for row in rows(home, items):
            print(row, flush=True)


if __name__ == "__main__":
    main()
