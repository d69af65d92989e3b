"""The faults. Each returns once its cause is gone, and says whether it found a target."""

import time
from collections.abc import Callable
from contextlib import suppress
from random import Random
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM
from typing import NamedTuple

import psutil

from drill import DrillFailed
from drill.client import Client
from drill.disk import filled
from drill.site import LEASE_SECONDS, Site


class Scene(NamedTuple):
    site: Site
    client: Client
    collection: str
    rng: Random


def kill_child(scene: Scene) -> bool:
    child = scene.site.busiest_process()
    return _signal([child] if child else [], SIGKILL)


def kill_worker(scene: Scene) -> bool:
    return _signal(_busiest_worker(scene.site), SIGKILL)


def pause_worker(scene: Scene) -> bool:
    processes = _busiest_worker(scene.site)
    try:
        if _signal(processes, SIGSTOP):
            time.sleep(LEASE_SECONDS * scene.rng.uniform(1.5, 2.5))
    finally:
        _signal(processes, SIGCONT)
    return bool(processes)


def lose_redis(scene: Scene) -> bool:
    redis = scene.site.redis
    psutil.Process(redis.pid).kill()
    redis.await_stop()
    (scene.site.disk / "servers" / "dump.rdb").unlink(missing_ok=True)
    time.sleep(scene.rng.uniform(0, 2))
    redis.start()
    return True


def restart_database(scene: Scene) -> bool:
    database = scene.site.database
    psutil.Process(database.pid).send_signal(scene.rng.choice([SIGKILL, SIGTERM]))
    database.await_stop()
    database.start()
    return True


def fill_disk(scene: Scene) -> bool:
    with filled(scene.site.disk):
        time.sleep(scene.rng.uniform(1, 3))
        # Space that others give up meanwhile is far too little for this file.
        status, body = scene.client.upload(scene.collection, "late.txt", _strays(400_000))
    scene.site.database.revive()
    if status not in (503, 507):
        raise DrillFailed(f"an upload to the full disk got {status}: {body.decode()}")
    return True


def cut_upload(scene: Scene) -> bool:
    scene.client.upload_part(scene.collection, "cut.txt", _strays(20_000), scene.rng.random())
    return True


FAULTS: dict[str, Callable[[Scene], bool]] = {
    "child": kill_child,
    "worker": kill_worker,
    "pause": pause_worker,
    "redis": lose_redis,
    "database": restart_database,
    "disk": fill_disk,
    "upload": cut_upload,
}


def _strays(count: int) -> bytes:
    """Return a list that must never reach a collection."""
    return b"https://stray.example.com/a/file/that/never/arrived/whole\n" * count


def _busiest_worker(site: Site) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        if (child := site.busiest_process()) and (worker := child.parent()):
            return [worker, *worker.children()]
    return []


def _signal(processes: list[psutil.Process], number: int) -> bool:
    sent = False
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
            sent = True
    return sent
