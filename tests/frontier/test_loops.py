"""The queues under asyncio, Tornado and gevent."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tornado.ioloop import IOLoop

from dedupsite.frontier import Empty, Full, QueueError, open_async_queue
from dedupsite.frontier.asynchronous import AsyncQueue
from dedupsite.frontier.queues import Queue

every = pytest.mark.parametrize("backend", ["memory", "disk", "redis", "cluster", "kafka"])


def run(main, runner=lambda main: asyncio.run(main())):
    """In a thread, since Playwright may have left a loop running in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(runner, main).result(120)


def test_the_async_form_has_every_method():
    assert {name for name in dir(Queue) if name[0] != "_"} <= {*dir(AsyncQueue)}


@every
def test_a_get_that_is_cancelled_at_any_moment_loses_nothing(url):
    async def main():
        got, cancelled = [], 0
        async with open_async_queue(url) as queue:
            await queue.put_many(range(60))
            got.append(await queue.get(timeout=60))
            for turn in range(1000):
                task = asyncio.ensure_future(queue.get())
                await asyncio.sleep(turn % 5 * 0.0003)
                task.cancel()
                try:
                    got.append(await task)
                except asyncio.CancelledError:
                    cancelled += 1
                if len(got) > 40:
                    break
            while len(got) < 60:
                got += await queue.get_many(60, timeout=30)
        return got, cancelled

    got, cancelled = run(main)
    assert got == list(range(60))
    assert cancelled


@pytest.mark.parametrize("backend", ["memory", "disk", "redis"])
def test_tornado_runs_many_waiters_on_few_threads(url):
    async def main():
        threads = threading.active_count()
        queue = await open_async_queue(url, maxsize=2)
        waiting = asyncio.gather(*(queue.get(timeout=60) for _ in range(20)))
        await asyncio.sleep(0.05)  # A blocked loop would never come back from this.
        assert threading.active_count() - threads <= 3
        await queue.put_many(range(20))
        assert sorted(await waiting) == list(range(20))
        with pytest.raises(Empty):
            await queue.get(timeout=0.01)
        assert await queue.put_many_if_unseen([1, 1, 2], ["a", "a", "b"]) == [True, False, True]
        with pytest.raises(Full):
            await queue.put_nowait(3)
        first, second = await queue.lease_many(2)
        assert (await first.bury("why"), await second.give_back()) == (True, True)
        assert await queue.counts() == (1, 0, 1, False)
        await queue.close()
        with pytest.raises(QueueError, match="closed"):
            await queue.get()

    run(main, lambda main: IOLoop(make_current=False).run_sync(main))


_GREENLETS = """
from gevent import monkey
monkey.patch_all()
import gevent, sys
from dedupsite.frontier import open_queue

with open_queue(sys.argv[1]) as queue:
    waiting = [gevent.spawn(queue.get, timeout=60) for _ in range(10)]
    gevent.sleep(0.1)
    gevent.joinall([gevent.spawn(queue.put, n) for n in range(10)], raise_error=True)
    print(sorted(each.get() for each in waiting))
"""


@pytest.mark.sampled(every=2)
@every
def test_greenlets_that_wait_let_others_put(url):
    result = subprocess.run(
        [sys.executable, "-c", _GREENLETS, url], capture_output=True, timeout=50
    )
    assert result.stdout.decode() == f"{list(range(10))}\n", result.stderr.decode()
