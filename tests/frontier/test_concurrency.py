"""Many clients at once, some of them killed."""

import multiprocessing
import threading
from contextlib import nullcontext, suppress

import pytest

from dedupsite.frontier import Empty, open_queue
from tests.support.commands import wait_for

COUNT, MAXSIZE = 20_000, 200
Process = multiprocessing.get_context("spawn").Process
pytestmark = pytest.mark.usefixtures("_importable")


@pytest.fixture
def _importable(monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath)


def client(source):
    return open_queue(source) if isinstance(source, str) else nullcontext(source)


def produce(source, part):
    items = list(range(part, COUNT, 4))
    with client(source) as queue:
        for item in items[:200]:
            queue.put(item)
        for start in range(200, len(items), 40):
            queue.put_many(items[start : start + 40])


def consume(source, path, leasing):
    with client(source) as queue, path.open("ab", buffering=0) as log:
        while not (path.parent / "stop").exists():
            with suppress(Empty):
                leases = queue.lease_many(15, timeout=0.1) if leasing else []
                items = [lease.item for lease in leases] or queue.get_many(15, timeout=0.1)
                log.write(b"".join(b"%d\n" % item for item in items))
                queue.ack_many(leases)


def hold_for_ever(url, path):
    open_queue(url).lease_many(15)
    path.touch()
    threading.Event().wait()


def delivered(folder):
    return [
        int(line) for log in folder.glob("*.got") for line in log.read_bytes().split(b"\n")[:-1]
    ]


def started(kind, target, *arguments):
    worker = kind(target=target, args=arguments, daemon=True)
    worker.start()
    return worker


def stop(workers, folder):
    (folder / "stop").touch()
    for worker in workers:
        worker.join(60)


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("backend", ["memory", "disk", "redis", "cluster"])
def test_four_producers_and_four_consumers_deliver_each_item_once(backend, opened, url, tmp_path):
    queue, sizes = opened(maxsize=MAXSIZE), []
    kind, source = (threading.Thread, queue) if backend == "memory" else (Process, url)
    workers = [started(kind, produce, source, n) for n in range(4)]
    wait_for(queue.full)
    workers += [started(kind, consume, source, tmp_path / f"{n}.got", n % 2) for n in range(4)]

    def finished():
        sizes.append(sum(queue.counts()[:2]))
        return len(delivered(tmp_path)) >= COUNT

    wait_for(finished)
    stop(workers, tmp_path)
    assert sorted(delivered(tmp_path)) == list(range(COUNT))
    assert max(sizes) <= MAXSIZE
    assert queue.counts() == (0, 0, 0, False)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["disk", "redis", "cluster"])
def test_killed_consumers_lose_nothing(opened, url, tmp_path):
    queue = opened(maxsize=MAXSIZE, lease_seconds=1, max_tries=100)
    workers = [started(Process, produce, url, n) for n in range(4)]
    doomed = [started(Process, hold_for_ever, url, tmp_path / "holding")]
    wait_for((tmp_path / "holding").exists)
    doomed += [started(Process, consume, url, tmp_path / f"{n}.got", True) for n in range(4)]
    wait_for(lambda: len(delivered(tmp_path)) > 2000)
    for process in doomed:
        process.kill()
    workers += [started(Process, consume, url, tmp_path / f"{n}.got", True) for n in range(4, 8)]
    wait_for(lambda: len(set(delivered(tmp_path))) == COUNT and not any(queue.counts()))
    stop(workers, tmp_path)
    assert set(delivered(tmp_path)) == set(range(COUNT))


def put_unseen(url):
    with open_queue(url) as queue:
        for start in range(0, 3000, 10):
            numbers = range(start, start + 10)
            queue.put_many_if_unseen(numbers, map(str, numbers))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["disk", "redis"])
def test_nothing_is_seen_but_unqueued_after_producers_are_killed(opened, url):
    queue = opened(maxsize=1505)
    doomed = [started(Process, put_unseen, url) for _ in range(3)]
    wait_for(lambda: queue.qsize() > 100)
    for process in doomed:
        process.kill()
        process.join()
    opened(maxsize=0)
    put_unseen(url)
    assert sorted(queue.get_many(9999)) == list(range(3000))
