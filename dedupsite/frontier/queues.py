"""The queue that callers hold: the habits of `queue.Queue`, and leases, on any store."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from queue import Empty, Full
from typing import Any, NamedTuple, Self, TypeVar

from dedupsite.frontier import arguments
from dedupsite.frontier.items import decode, decode_or_keep, encode
from dedupsite.frontier.store import Action, Counts, Entry, Need, QueueError, Store
from filters.batches import batched
from filters.messages import Message

T = TypeVar("T")
Keys = Iterable[str | bytes]
Priority = int | Iterable[int]

# So that a long batch does not hold up the store's other clients.
_STEP = 2000


class DeadLetter(NamedTuple):
    item: Any  # The stored bytes, if they cannot be decoded.
    reason: str


@dataclass(slots=True, eq=False)
class Lease:
    """An item that comes back unless it is acknowledged in time. `tries` is 1 the first time.

    Each method returns False, and changes nothing, once the lease has ended or its item is back.
    """

    item: Any
    priority: int
    tries: int
    _queue: "Queue" = field(repr=False)
    _handle: Any = field(repr=False)

    def ack(self) -> bool:
        return self._queue._settle("ack", [self])[0]

    def give_back(self) -> bool:
        """Return the item to its place. This counts as no try."""
        return self._queue._settle("give_back", [self])[0]

    def extend(self, seconds: float | None = None) -> bool:
        """Let the lease run for this long from now; by default, the queue's `lease_seconds`."""
        return self._queue.extend_many([self], seconds)[0]

    def bury(self, reason: str) -> bool:
        """Send the item to the dead letters."""
        text = str(reason).encode(errors="backslashreplace").decode()
        return self._queue._settle("bury", [self], text)[0]


class Queue:
    """Safe between threads. A store that fails raises QueueError, never Empty or Full."""

    def __init__(self, store: Store, order: str | None, limits: dict[str, Any]) -> None:
        self._store, self._closed = store, False
        try:
            self._call(store.open, order, limits)
        except BaseException:
            store.close()
            raise

    @property
    def order(self) -> str:
        return self._store.order

    @property
    def maxsize(self) -> int:
        """The most items that may be waiting or leased, or 0 for no limit."""
        return self._store.maxsize

    def put(
        self, item: Any, block: bool = True, timeout: float | None = None, *, priority: int = 0
    ) -> None:
        self.put_many([item], block, timeout, priority=priority)

    def put_nowait(self, item: Any, *, priority: int = 0) -> None:
        self.put_many([item], False, priority=priority)

    def put_many(
        self,
        items: Iterable[Any],
        block: bool = True,
        timeout: float | None = None,
        *,
        priority: Priority = 0,
        keys: Keys | None = None,
    ) -> None:
        """Queue the items in order, as there is room, and mark any keys seen.

        A Full or QueueError has `answers`, with one for each item that was dealt with before it.
        """
        self._put(arguments.entries(items, priority, keys), False, block, timeout)

    def put_if_unseen(
        self,
        item: Any,
        key: str | bytes,
        block: bool = True,
        timeout: float | None = None,
        *,
        priority: int = 0,
    ) -> bool:
        """Queue the item and mark its key seen, both or neither. True if it was queued."""
        return self.put_many_if_unseen([item], [key], block, timeout, priority=priority)[0]

    def put_many_if_unseen(
        self,
        items: Iterable[Any],
        keys: Keys,
        block: bool = True,
        timeout: float | None = None,
        *,
        priority: Priority = 0,
    ) -> list[bool]:
        entries = arguments.entries(items, priority, arguments.several("keys", keys))
        return self._put(entries, True, block, timeout)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        """Take the next item for good. Use `lease` if it must outlive a crash of the caller."""
        return self._take(1, False, None, block, timeout)[0].item

    def get_nowait(self) -> Any:
        return self.get(False)

    def get_many(self, most: int, block: bool = True, timeout: float | None = None) -> list[Any]:
        return [taken.item for taken in self._take(most, False, None, block, timeout)]

    def lease(
        self, block: bool = True, timeout: float | None = None, *, seconds: float | None = None
    ) -> Lease:
        return self._take(1, True, seconds, block, timeout)[0]

    def lease_many(
        self,
        most: int,
        block: bool = True,
        timeout: float | None = None,
        *,
        seconds: float | None = None,
    ) -> list[Lease]:
        return self._take(most, True, seconds, block, timeout)

    def ack_many(self, leases: Iterable[Lease]) -> list[bool]:
        return self._settle("ack", leases)

    def extend_many(self, leases: Iterable[Lease], seconds: float | None = None) -> list[bool]:
        return self._settle("extend", leases, arguments.duration("seconds", seconds))

    def counts(self) -> Counts:
        return self._call(self._store.counts)

    def qsize(self) -> int:
        """The number of waiting items."""
        return self.counts().waiting

    def empty(self) -> bool:
        return not self.qsize()

    def full(self) -> bool:
        counts = self.counts()
        return 0 < self.maxsize <= counts.waiting + counts.leased

    def peek(self, most: int) -> list[Any]:
        """The next items, which stay. One that cannot be decoded is shown as its bytes."""
        payloads = self._call(self._store.peek, arguments.whole("most", most, 1))
        return [decode_or_keep(payload) for payload in payloads]

    def dead_letters(self, most: int) -> list[DeadLetter]:
        """The oldest dead letters, which stay."""
        letters = self._call(self._store.dead_letters, arguments.whole("most", most, 1))
        return [DeadLetter(decode_or_keep(payload), reason) for payload, reason in letters]

    def retry_dead(self) -> int:
        """Queue as many dead letters as there is room for, as new arrivals, and say how many."""
        return self._call(self._store.retry_dead)

    def pause(self) -> None:
        """Hand nothing out, to any client, until `resume`. Puts and acknowledgements go on."""
        self._call(self._store.set_paused, True)

    def resume(self) -> None:
        self._call(self._store.set_paused, False)

    def purge(self, *, seen: bool = False) -> None:
        """Delete the waiting, leased and dead items, and with `seen` the seen-set too."""
        self._call(self._store.purge, seen)

    def close(self) -> None:
        """Let go of the store. Leases that are still held come back when they run out."""
        if not self._closed:
            self._closed = True
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: Callable[..., T], *values: Any) -> T:
        if self._closed:
            raise QueueError(f"{self._store.where} is closed")
        try:
            return method(*values)
        except Exception as error:
            if self._closed:  # By another thread, which a driver can report in any way.
                raise QueueError(f"{self._store.where} is closed") from None
            if isinstance(error, self._store.faults):
                raise QueueError(
                    Message("cannot use {what}: {cause}", what=self._store.where, cause=error)
                ) from error
            raise

    def _wait(self, need: Need, deadline: float) -> bool:
        """False if the time is up."""
        if (left := deadline - time.monotonic()) <= 0:
            return False
        self._call(self._store.wait, need, min(left, arguments.LONGEST_WAIT))
        return True

    def _put(
        self, entries: list[Entry], only_unseen: bool, block: bool, timeout: float | None
    ) -> list[bool]:
        deadline = arguments.deadline(block, timeout)
        answers: list[bool] = []
        try:
            while not self._put_what_fits(entries, only_unseen, answers):
                if not self._wait("room", deadline):
                    raise Full(f"{self._store.where} is full")
        except (Full, QueueError) as error:
            vars(error)["answers"] = answers
            raise
        return answers

    def _put_what_fits(self, entries: list[Entry], only_unseen: bool, answers: list[bool]) -> bool:
        """Go on from where `answers` ends, and add to it. True if no entry is left."""
        while step := entries[len(answers) : len(answers) + _STEP]:
            done = self._call(self._store.put, step, only_unseen)
            answers += done
            if not done:
                return False
        return True

    def _hold(self, item: Any, priority: int, seconds: float) -> Lease:
        """Put an item that is handed out only once it is given back, or its lease runs out."""
        if (handle := self._call(self._store.hold, encode(item), priority, seconds)) is None:
            raise Full(f"{self._store.where} is full")
        return Lease(item, priority, 1, self, handle)

    def _take(
        self, most: int, leased: bool, seconds: float | None, block: bool, timeout: float | None
    ) -> list[Lease]:
        deadline = arguments.deadline(block, timeout)
        while not (leases := self._take_what_waits(most, leased, seconds)):
            if not self._wait("items", deadline):
                raise Empty
        return leases

    def _take_what_waits(self, most: int, leased: bool, seconds: float | None) -> list[Lease]:
        most, seconds = arguments.whole("most", most, 1), arguments.duration("seconds", seconds)
        leases: list[Lease] = []
        while not leases and (batch := self._call(self._store.take, most, leased, seconds)):
            for taken in batch:
                handle, payload, priority, tries = taken
                try:
                    item = decode(payload)
                except ValueError as error:
                    self._call(self._store.reject, taken, leased, f"cannot be decoded: {error}")
                else:
                    leases.append(Lease(item, priority, tries, self, handle))
        return leases

    def _settle(self, action: Action, leases: Iterable[Lease], detail: Any = None) -> list[bool]:
        handles = []
        for lease in leases:
            if not isinstance(lease, Lease) or lease._queue is not self:
                raise ValueError("only a lease that this queue object gave out can be settled")
            handles.append(lease._handle)
        answers: list[bool] = []
        for some in batched(handles, _STEP):
            answers += self._call(self._store.settle, action, some, detail)
        return answers
