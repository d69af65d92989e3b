"""The same queue for asyncio and Tornado. Threads do the work, so the loop never blocks."""

import asyncio
import logging
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, Full
from typing import Any, Self, TypeVar

from dedupsite.frontier import arguments
from dedupsite.frontier.queues import DeadLetter, Keys, Lease, Priority, Queue
from dedupsite.frontier.store import Counts, Need, QueueError

T = TypeVar("T")
log = logging.getLogger(__name__)


class AsyncLease:
    """A `Lease` whose methods are coroutines."""

    def __init__(self, queue: "AsyncQueue", lease: Lease) -> None:
        self.item, self.priority, self.tries = lease.item, lease.priority, lease.tries
        self._queue, self._lease = queue, lease

    async def ack(self) -> bool:
        return await self._queue._run(lambda _: self._lease.ack())

    async def give_back(self) -> bool:
        return await self._queue._run(lambda _: self._lease.give_back())

    async def extend(self, seconds: float | None = None) -> bool:
        return await self._queue._run(lambda _: self._lease.extend(seconds))

    async def bury(self, reason: str) -> bool:
        return await self._queue._run(lambda _: self._lease.bury(reason))


class AsyncQueue:
    """A `Queue` whose methods are coroutines. A cancelled `get` or `lease` loses nothing."""

    def __init__(self, opener: Callable[[], Queue]) -> None:
        # One worker, so that calls keep their order: a later one sees what an earlier one did.
        self._worker = ThreadPoolExecutor(1, "queue")
        # However many tasks wait, one thread waits for items and one for room.
        self._waiters = ThreadPoolExecutor(2, "queue-wait")
        self._waits: dict[Need, Future[Any]] = {}
        self._opened = self._worker.submit(opener)
        self._closed = False

    @property
    def order(self) -> str:
        return self._known().order

    @property
    def maxsize(self) -> int:
        return self._known().maxsize

    async def put(
        self, item: Any, block: bool = True, timeout: float | None = None, *, priority: int = 0
    ) -> None:
        await self._put([item], None, priority, False, block, timeout)

    async def put_nowait(self, item: Any, *, priority: int = 0) -> None:
        await self.put(item, False, priority=priority)

    async def put_many(
        self,
        items: Iterable[Any],
        block: bool = True,
        timeout: float | None = None,
        *,
        priority: Priority = 0,
        keys: Keys | None = None,
    ) -> None:
        await self._put(items, keys, priority, False, block, timeout)

    async def put_if_unseen(
        self,
        item: Any,
        key: str | bytes,
        block: bool = True,
        timeout: float | None = None,
        *,
        priority: int = 0,
    ) -> bool:
        return (await self._put([item], [key], priority, True, block, timeout))[0]

    async def put_many_if_unseen(
        self,
        items: Iterable[Any],
        keys: Keys,
        block: bool = True,
        timeout: float | None = None,
        *,
        priority: Priority = 0,
    ) -> list[bool]:
        keys = arguments.several("keys", keys)
        return await self._put(items, keys, priority, True, block, timeout)

    async def get(self, block: bool = True, timeout: float | None = None) -> Any:
        return (await self.get_many(1, block, timeout))[0]

    async def get_nowait(self) -> Any:
        return await self.get(False)

    async def get_many(
        self, most: int, block: bool = True, timeout: float | None = None
    ) -> list[Any]:
        leases = await self._lease(most, None, block, timeout)
        # Not awaited: a cancellation there would drop items that are already acknowledged.
        self._submit(lambda queue: queue.ack_many(leases)).add_done_callback(_report)
        return [lease.item for lease in leases]

    async def lease(
        self, block: bool = True, timeout: float | None = None, *, seconds: float | None = None
    ) -> AsyncLease:
        return (await self.lease_many(1, block, timeout, seconds=seconds))[0]

    async def lease_many(
        self,
        most: int,
        block: bool = True,
        timeout: float | None = None,
        *,
        seconds: float | None = None,
    ) -> list[AsyncLease]:
        return [AsyncLease(self, each) for each in await self._lease(most, seconds, block, timeout)]

    async def ack_many(self, leases: Iterable[AsyncLease]) -> list[bool]:
        plain = [lease._lease for lease in leases]
        return await self._run(lambda queue: queue.ack_many(plain))

    async def extend_many(
        self, leases: Iterable[AsyncLease], seconds: float | None = None
    ) -> list[bool]:
        plain = [lease._lease for lease in leases]
        return await self._run(lambda queue: queue.extend_many(plain, seconds))

    async def counts(self) -> Counts:
        return await self._run(Queue.counts)

    async def qsize(self) -> int:
        return await self._run(Queue.qsize)

    async def empty(self) -> bool:
        return await self._run(Queue.empty)

    async def full(self) -> bool:
        return await self._run(Queue.full)

    async def peek(self, most: int) -> list[Any]:
        return await self._run(lambda queue: queue.peek(most))

    async def dead_letters(self, most: int) -> list[DeadLetter]:
        return await self._run(lambda queue: queue.dead_letters(most))

    async def retry_dead(self) -> int:
        return await self._run(Queue.retry_dead)

    async def pause(self) -> None:
        await self._run(Queue.pause)

    async def resume(self) -> None:
        await self._run(Queue.resume)

    async def purge(self, *, seen: bool = False) -> None:
        await self._run(lambda queue: queue.purge(seen=seen))

    async def close(self) -> None:
        """Finish the calls that were begun, acknowledgements included, and let go."""
        if self._closed:
            return
        self._closed = True
        closing = self._worker.submit(self._close_if_opened)
        self._worker.shutdown(wait=False)
        self._waiters.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closing))

    async def __aenter__(self) -> Self:
        try:
            await self._run(lambda _: None)
        except Exception:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    def _close_if_opened(self) -> None:
        if not self._opened.exception():
            self._opened.result().close()

    def _known(self) -> Queue:
        if not self._opened.done():
            raise QueueError("the queue is not open yet: await it, or use it in `async with`")
        return self._opened.result()

    def _submit(self, work: Callable[[Queue], T]) -> Future[T]:
        if self._closed:
            raise QueueError("the queue is closed")
        return self._worker.submit(lambda: work(self._opened.result()))

    async def _run(self, work: Callable[[Queue], T]) -> T:
        return await asyncio.wrap_future(self._submit(work))

    async def _wait(self, need: Need, deadline: float) -> bool:
        """False if the time is up. A wait that failed shows in the call that follows it."""
        if (left := deadline - time.monotonic()) <= 0:
            return False
        if self._closed:
            raise QueueError("the queue is closed")
        if need not in self._waits or self._waits[need].done():
            self._waits[need] = self._waiters.submit(self._wait_in_thread, need)
        await asyncio.wait([asyncio.wrap_future(self._waits[need])], timeout=min(left, 60))
        return True

    def _wait_in_thread(self, need: Need) -> None:
        try:
            self._opened.result()._wait(need, float("inf"))
        except QueueError:
            time.sleep(0.05)  # Should only waiting fail, its callers must not spin.

    async def _put(
        self,
        items: Iterable[Any],
        keys: Keys | None,
        priority: Priority,
        only_unseen: bool,
        block: bool,
        timeout: float | None,
    ) -> list[bool]:
        deadline = arguments.deadline(block, timeout)
        answers: list[bool] = []
        try:
            entries = await self._run(lambda _: arguments.entries(items, priority, keys))
            while not await self._run(lambda q: q._put_what_fits(entries, only_unseen, answers)):
                if not await self._wait("room", deadline):
                    raise Full(f"{self._known()._store.where} is full")
        except (Full, QueueError) as error:
            vars(error)["answers"] = answers
            raise
        return answers

    async def _lease(
        self, most: int, seconds: float | None, block: bool, timeout: float | None
    ) -> list[Lease]:
        deadline = arguments.deadline(block, timeout)
        while not (leases := await self._lease_what_waits(most, seconds)):
            if not await self._wait("items", deadline):
                raise Empty
        return leases

    async def _lease_what_waits(self, most: int, seconds: float | None) -> list[Lease]:
        taking = self._submit(lambda queue: queue._take_what_waits(most, True, seconds))

        def undo(queue: Queue) -> None:
            if not taking.cancelled() and not taking.exception():
                queue._call(queue._store.untake, [lease._handle for lease in taking.result()])

        try:
            return await asyncio.wrap_future(taking)
        except asyncio.CancelledError:
            with suppress(QueueError):  # Closed: the leases run out by themselves.
                self._submit(undo).add_done_callback(_report)
            raise


def _report(settling: Future[Any]) -> None:
    if error := settling.exception():
        log.warning("Items will be handed out again when their leases run out: %s", error)
