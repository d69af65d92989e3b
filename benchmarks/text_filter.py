"""The text filter on each store, beside datasketch's MinHashLSH on Redis."""

import argparse
import json
import os
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from datasketch import MinHash, MinHashLSH
from redis import Redis

from benchmarks.support.measure import print_row
from benchmarks.support.shingles import BANDS, HASHES, shingles
from dedupsite.stack.processes import Group
from dedupsite.stack.redis import PrivateRedis
from dedupsite.stack.sockets import socket_folder
from filters.batches import sliced
from similarity import open_text_filter

_BATCH = 500
_CROWD_ROUNDS, _CROWD_TEXTS = 4, 5000

Pairs = list[tuple[str, str]]


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float  # Of this process and Redis together.
    copies: list[bool]


def timed(redis: Redis, work: Callable[[], list[bool]]) -> Run:
    def cpu() -> float:
        used: Any = redis.info("cpu")
        return float(time.process_time() + used["used_cpu_sys"] + used["used_cpu_user"])

    started, before = time.perf_counter(), cpu()
    copies = work()
    return Run(time.perf_counter() - started, cpu() - before, copies)


def ours(url: str, pairs: Pairs, batch: int = _BATCH) -> list[bool]:
    """A filter that outlives closing is opened again halfway."""
    copies = []
    for part in [pairs] if url == "memory://" else sliced(pairs, len(pairs) // 2 + 1):
        with open_text_filter(url) as seen:
            copies += [bool(m) for some in sliced(part, batch) for m in seen.add_many(some)]
    return copies


def by_datasketch(socket: str, pairs: Pairs, batched: bool) -> list[bool]:
    """Any candidate counts as a copy. In batches, it misses the copies within one."""
    place = {"unix_socket_path": socket}
    storage = {"type": "redis", "basename": os.urandom(4), "redis": place}
    index = MinHashLSH(num_perm=HASHES, params=(BANDS, HASHES // BANDS), storage_config=storage)
    copies = []
    for some in sliced(pairs, _BATCH):
        sets = ([shingle.encode() for shingle in shingles(text)] for _, text in some)
        signed = zip(some, MinHash.generator(sets, num_perm=HASHES), strict=True)
        if not batched:
            for (key, _), signature in signed:
                copies.append(bool(index.query(signature)))
                if not copies[-1]:
                    index.insert(key, signature, check_duplication=False)
            continue
        listed = list(signed)
        # Its own query buffer makes a round trip for each band of each text. This is its best case.
        by_band = [
            table.getmany(*(index._H(signature.hashvalues[start:end]) for _, signature in listed))
            for (start, end), table in zip(index.hashranges, index.hashtables, strict=True)
        ]
        found = [any(candidates) for candidates in zip(*by_band, strict=True)]
        with index.insertion_session() as session:
            for ((key, _), signature), copy in zip(listed, found, strict=True):
                if not copy:
                    session.insert(key, signature, check_duplication=False)
        copies += found
    return copies


def compare(path: str, redis: Redis, url: str, folder: str) -> None:
    with open(path, encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    pairs = [(str(n), row["text"]) for n, row in enumerate(rows)]
    firsts: dict[str, int] = {}
    labels = [firsts.setdefault(row["group"], n) != n for n, row in enumerate(rows)]
    ours("memory://", pairs[:1000])  # Loads the compiled code.
    socket = redis.connection_pool.connection_kwargs["path"]
    jobs: dict[str, Callable[[], list[bool]]] = {
        "Redis, `add_many`": partial(ours, url, pairs),
        "Redis, `add`": partial(ours, url, pairs, 1),
        "datasketch on Redis, in batches": partial(by_datasketch, socket, pairs, True),
        "datasketch on Redis, one by one": partial(by_datasketch, socket, pairs, False),
        "Disk, `add_many`": partial(ours, f"disk://{folder}/many", pairs),
        "Disk, `add`": partial(ours, f"disk://{folder}/single", pairs, 1),
        "Memory, `add_many`": partial(ours, "memory://", pairs),
    }
    print_row("Run", "Texts/s", "Texts a CPU second", "Agrees", "Redis bytes a text", head=True)
    for name, job in jobs.items():
        redis.flushall()
        run, count = timed(redis, job), len(pairs)
        agreed = sum(a == b for a, b in zip(run.copies, labels, strict=True)) / count
        sizes: Any = redis.pipeline(transaction=False)
        for key in redis.scan_iter(count=10_000):
            sizes.memory_usage(key, samples=0)
        size = sum(sizes.execute()) / run.copies.count(False)
        print_row(name, count / run.seconds, count / run.cpu_seconds, f"{agreed:.2%}", size or "")


def growth(redis: Redis, url: str) -> None:
    """60 of each text's 100 words are boilerplate, which leaves any two just short of copies."""
    rng, frame = random.Random(1), " ".join(f"frame{n}" for n in range(60))
    print()
    print_row("Stored texts that share boilerplate", "CPU µs for one more", head=True)
    for start in range(0, _CROWD_ROUNDS * _CROWD_TEXTS, _CROWD_TEXTS):
        keys = map(str, range(start, start + _CROWD_TEXTS))
        pairs = [(key, f"{frame} {rng.randbytes(160).hex(' ', 4)}") for key in keys]
        run = timed(redis, partial(ours, url, pairs))
        print_row(f"{start:,} to {start + len(pairs):,}", 1e6 * run.cpu_seconds / len(pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", help="JSON Lines with text and group")
    path = parser.parse_args().labelled
    with TemporaryDirectory() as folder, socket_folder(Path(folder)) as sockets:
        server = PrivateRedis(Path(folder), sockets)
        with Group(server), Redis.from_url(server.url) as redis:
            compare(path, redis, server.url, folder)
            growth(redis, server.url)


if __name__ == "__main__":
    main()
