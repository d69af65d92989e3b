"""The leases that one crawler holds, from taking to acknowledgement."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty

from scrapy import Request

from dedupsite.frontier.queues import Lease, Queue
from dedupsite.frontier.store import QueueError

_MOST_AHEAD = 16
_MOST_FINISHED = 1000


class Holdings:
    """It leases a few ahead to spare round trips, and gives them back if their turn is in doubt."""

    def __init__(self, queue: Queue, seconds: float) -> None:
        self._queue, self._seconds = queue, seconds
        self._renewed_at = time.monotonic()
        self.ahead: deque[Lease] = deque()
        self.running: dict[Request, Lease] = {}
        self.finished: list[Lease] = []

    def refill(self) -> None:
        if len(self.finished) < _MOST_FINISHED:
            most = 1 if self._queue.order == "lifo" else _MOST_AHEAD
            with suppress(Empty):
                self.ahead += self._queue.lease_many(most, False, seconds=self._seconds)

    def look_further(self, most: int, keep: Callable[[Lease], bool]) -> None:
        """Lease more, and give back at once what is not to be kept."""
        if self._queue.order == "lifo":
            return
        with suppress(Empty):
            self.ahead += self._queue.lease_many(most, False, seconds=self._seconds)
        judged = [(lease, keep(lease)) for lease in self.ahead]
        self.ahead = deque(lease for lease, kept in judged if kept)
        self._give_back([lease for lease, kept in judged if not kept])

    def make_way_for(self, priority: int) -> None:
        if self.ahead and priority > self.ahead[-1].priority:
            self.return_ahead()

    def return_ahead(self) -> None:
        self._give_back([*self.ahead])
        self.ahead.clear()

    def return_all(self) -> None:
        self._give_back([*self.ahead, *self.running.values(), *self.finished])

    def note_finished(self, in_progress: set[Request]) -> None:
        self.finished += [self.running.pop(done) for done in self.running.keys() - in_progress]

    def acknowledge(self) -> None:
        self._queue.ack_many(self.finished)
        self.finished = []

    def renew(self) -> None:
        if time.monotonic() - self._renewed_at > self._seconds / 4:
            with suppress(QueueError):
                self._queue.extend_many([*self.finished, *self.running.values()], self._seconds)
            self._renewed_at = time.monotonic()

    def _give_back(self, leases: list[Lease]) -> None:
        with suppress(QueueError):  # Then they run out.
            self._queue._settle("give_back", leases)
