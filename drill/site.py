"""The drill's own site: private servers, a web machine and two worker machines.

Each machine is a `serve --only` with a data folder of its own. They share nothing but the
database, Redis and the file storage.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from dedupsite.stack import services
from dedupsite.stack.mysql import PrivateMySQL
from dedupsite.stack.processes import Child, Group
from dedupsite.stack.redis import PrivateRedis
from dedupsite.stack.sockets import socket_folder

HOST = "127.0.0.1"
LEASE_SECONDS = 3
DEDUPSITE = [sys.executable, "-m", "dedupsite"]


@dataclass
class Site:
    disk: Path  # It holds all data folders, the servers' data and the file storage.
    port: int
    database: PrivateMySQL
    redis: PrivateRedis
    workers: list[Child]

    def busiest_process(self) -> psutil.Process | None:
        """Return the pool child or the RQ work horse that is doing the most just now."""
        before = self._seconds_worked()
        time.sleep(0.1)
        gains = {p: seconds - before.get(p, 0) for p, seconds in self._seconds_worked().items()}
        return max(filter(gains.get, gains), key=gains.__getitem__, default=None)

    def _seconds_worked(self) -> dict[psutil.Process, float]:
        seconds: dict[psutil.Process, float] = {}
        for machine in self.workers:
            for worker in psutil.Process(machine.pid).children():
                with suppress(psutil.NoSuchProcess):
                    seconds |= {child: sum(child.cpu_times()[:2]) for child in worker.children()}
        return seconds


@contextmanager
def running_site(disk: Path, logs: Path) -> Iterator[Site]:
    """Start everything, and point this process's environment at it."""
    for name in [name for name in os.environ if name.startswith("DEDUPSITE_")]:
        if name != "DEDUPSITE_MYSQLD":
            del os.environ[name]
    (servers := disk / "servers").mkdir()
    (disk / "files").mkdir()
    with socket_folder(logs / "sockets") as sockets:
        database, redis = PrivateMySQL(servers, sockets), PrivateRedis(servers, sockets)
        os.environ.update(
            DATABASE_URL=database.url,
            REDIS_URL=redis.url,
            DJANGO_SETTINGS_MODULE="dedupsite.settings",
            DEDUPSITE_HOME=str(disk / "drill"),
            DEDUPSITE_STORAGE_ROOT=str(disk / "files"),
            DEDUPSITE_LEASE_SECONDS=str(LEASE_SECONDS),
            DEDUPSITE_WORKERS="1",
        )
        port = services.free_port(HOST, 0)
        web = _machine("web", disk, logs, f"--port={port}", "--only", "web", "beat")
        workers = [_machine(f"worker-{n}", disk, logs, "--only", "celery", "rq") for n in (1, 2)]
        with Group(database, redis):
            subprocess.run([*DEDUPSITE, "migrate", "--verbosity=0"], check=True)
            with Group(web, *workers):
                yield Site(disk, port, database, redis, workers)


def _machine(name: str, disk: Path, logs: Path, *options: str) -> Child:
    command = ["env", f"DEDUPSITE_HOME={disk / name}", *DEDUPSITE, "serve", *options]
    log = logs / f"{name}.log"
    return Child(name, command, log=log, ready=lambda: b"Ctrl-C" in log.read_bytes(), grace=30)
