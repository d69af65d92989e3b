"""Hands a stream of short tasks to the workers that are free, through Redis.

A part job takes tasks for some seconds, and another always waits behind the other jobs, so nobody
is kept from a worker. The owner does whatever is lost or left over itself, and all keys expire.
"""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from django.db import Error
from redis import RedisError

from dedupsite.jobs.control import enqueue
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import UNFINISHED, Job, State
from dedupsite.jobs.parts import clear_parts
from dedupsite.jobs.waking import connect

MAX_HELPERS = 8  # With more, they would only wait for the owner.
_TASKS_PER_HELPER = 8  # With fewer, a helper runs dry while the owner commits a step.
_TURN_SECONDS = 5  # Then a helper gives its worker to the next job in the queue.
_CHECK_SECONDS = 0.1
_PAUSE_SECONDS = 5  # After Redis has failed.
_PATIENCE_SECONDS = 3  # A task that takes longer has probably died with its worker.
_KEY_SECONDS = 60
_TICKET_BYTES = 8
_STOP = b""


class Exchange:
    """The owner's side. A task has a ticket. The helpers are jobs of `kind` that call `serve`."""

    def __init__(self, lease: Lease, kind: str) -> None:
        self._job, self._kind = lease.job, kind
        self._redis: Any = connect()  # Its annotations allow for text and for many values.
        self._channel = secrets.token_hex(16)
        self._tasks, self._answers = _keys(self._channel)
        self._awaited: set[int] = set()
        self._received: dict[int, bytes] = {}
        self._tickets = self.helpers = 0
        self._next_check = 0.0

    def __enter__(self) -> Self:
        clear_parts(self._job)  # Those of an attempt that died.
        return self

    def __exit__(self, *_: object) -> None:
        with self._redis, suppress(RedisError, Error):
            if self._next_check:
                clear_parts(self._job)
                ending = self._redis.pipeline().delete(self._tasks, self._answers)
                ending.rpush(self._tasks, *[_STOP] * MAX_HELPERS)
                ending.expire(self._tasks, _PATIENCE_SECONDS).execute()

    def offer(self, task: Callable[[], bytes]) -> int | None:
        """Return a ticket, or None if no helper has room. Only then is the task not made."""
        if time.monotonic() >= self._next_check:
            self._count_helpers()
        try:
            while self.helpers and self._awaited and self._keep(self._redis.lpop(self._answers)):
                pass
            if len(self._awaited) >= self.helpers * _TASKS_PER_HELPER:
                return None
            self._tickets += 1
            sending = self._redis.pipeline()
            sending.rpush(self._tasks, self._tickets.to_bytes(_TICKET_BYTES) + task())
            sending.expire(self._tasks, _KEY_SECONDS).execute()
        except RedisError:
            self._give_up()
            return None
        self._awaited.add(self._tickets)
        return self._tickets

    def is_awaited(self, ticket: int) -> bool:
        return ticket in self._awaited

    def answer(self, ticket: int) -> bytes | None:
        """For a ticket that is no longer awaited. Returns None if the task was lost."""
        return self._received.pop(ticket, None)

    def wait(self, ticket: int) -> int | None:
        """Wait for its answer, or else take back a task that nobody has begun, and name that."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            while ticket in self._awaited and time.monotonic() < deadline:
                if self._keep(self._redis.lpop(self._answers)):
                    continue
                if (unclaimed := _ticket_of(self._redis.lpop(self._tasks))) in self._awaited:
                    self._awaited.remove(unclaimed)
                    return unclaimed
                self._keep((self._redis.blpop([self._answers], 1) or [None])[-1])
        except RedisError:
            self._give_up()
        if ticket in self._awaited:  # Redis may have lost the others too.
            self._awaited.clear()
        return None

    def _keep(self, message: bytes | None) -> bool:
        if message and (ticket := _ticket_of(message)) in self._awaited:
            self._awaited.remove(ticket)
            self._received[ticket] = message[_TICKET_BYTES:]
        return bool(message)

    def _give_up(self) -> None:
        self._awaited.clear()
        self.helpers, self._next_check = 0, time.monotonic() + _PAUSE_SECONDS

    def _count_helpers(self) -> None:
        """Ask for one more, unless the last one that was asked for still waits."""
        parts = Job.objects.filter(parent=self._job)
        states = list(parts.values_list("state", flat=True))
        self.helpers = states.count(State.RUNNING)
        if State.WAITING not in states and self.helpers < MAX_HELPERS:
            if State.DONE in states:
                parts.exclude(state__in=UNFINISHED).delete()
            enqueue(self._kind, self._job.subject, {"channel": self._channel}, parent=self._job)
        self._next_check = time.monotonic() + _CHECK_SECONDS


def serve(channel: str, work: Callable[[bytes], bytes]) -> None:
    """Answer tasks until the turn is over, or none has come for a second."""
    tasks, answers = _keys(channel)
    deadline = time.monotonic() + _TURN_SECONDS
    redis: Any
    with suppress(RedisError), connect() as redis:
        while time.monotonic() < deadline and (task := (redis.blpop([tasks], 1) or [_STOP])[-1]):
            answer = task[:_TICKET_BYTES] + work(task[_TICKET_BYTES:])
            redis.pipeline().rpush(answers, answer).expire(answers, _KEY_SECONDS).execute()


def _keys(channel: str) -> tuple[str, str]:
    return f"dedupsite:exchange:{channel}:tasks", f"dedupsite:exchange:{channel}:answers"


def _ticket_of(message: bytes | None) -> int:
    return int.from_bytes((message or b"")[:_TICKET_BYTES])
