"""Forked processes that turn a WARC file's captures into records, a run at a time."""

import fcntl
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING

from dedupsite.dedup.parallel.forks import forked

if TYPE_CHECKING:  # A plain list is read without these.
    from multiprocessing.connection import Connection

    from dedupsite.readers.formats.warc_runs import Result, Run

_MAX_HELPERS = 8  # With more, they would only wait for the main process to read the file.
_RUNS_ALONE = 8  # Fewer are done before a fork has paid, and they fill the caches that it copies.
_RUNS_IN_HAND = 4  # With fewer, a helper runs dry while the main process deals with a batch.
_PIPE_BYTES = 1 << 20


class ForkedHelpers(ExitStack):
    """One is started whenever the others are busy, up to `count`. None outlives the block."""

    run_bytes = 128 * 1024  # Short, so that at a file's end nobody waits long for the others.

    def __init__(self, count: int) -> None:
        super().__init__()
        self._count, self._offers = min(count, _MAX_HELPERS), 0
        self._helpers: list[_Helper] = []
        self._holders: dict[int, _Helper] = {}

    def offer(self, run: "Run") -> int | None:
        self._offers += 1
        for each in self._helpers:
            each.collect()
        helper = min(self._helpers, key=lambda each: len(each.in_hand), default=None)
        if helper is None or len(helper.in_hand) >= _RUNS_IN_HAND:
            if self._offers <= _RUNS_ALONE or len(self._helpers) == self._count:
                return None
            self._helpers.append(helper := _Helper(self))
        helper.send(self._offers, run)
        self._holders[self._offers] = helper
        return self._offers

    def results(self, ticket: int, wait: bool) -> "list[Result] | None":
        helper = self._holders[ticket]
        if wait:
            helper.collect(until=ticket)
        return self._holders.pop(ticket).done.pop(ticket) if ticket in helper.done else None


class _Helper:
    def __init__(self, stack: ExitStack) -> None:
        self.in_hand = deque[int]()
        self.done: dict[int, list[Result]] = {}
        runs, self._runs = map(stack.enter_context, _pipe())
        self._results, results = map(stack.enter_context, _pipe())
        serve = partial(_serve, runs, results, self._runs, self._results)
        self._end: Iterator[None] = stack.enter_context(forked(serve))
        runs.close()
        results.close()

    def send(self, ticket: int, run: "Run") -> None:
        self.in_hand.append(ticket)
        with suppress(BrokenPipeError):  # `collect` tells why.
            self._runs.send(run)

    def collect(self, until: int | None = None) -> None:
        """Take the results that have come, and wait for those up to a ticket."""
        while self.in_hand and (until in self.in_hand or self._results.poll()):
            try:
                self.done[self.in_hand.popleft()] = self._results.recv()
            except (EOFError, OSError):
                next(self._end, None)  # It raises the child's error, or says that it died.
                raise


def _pipe() -> "tuple[Connection, Connection]":
    from multiprocessing import Pipe

    readable, writable = Pipe(duplex=False)
    with suppress(AttributeError, OSError):  # Only Linux has it, and it is only for speed.
        fcntl.fcntl(writable, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return readable, writable


def _serve(runs: "Connection", results: "Connection", *parents_ends: "Connection") -> tuple[()]:
    from dedupsite.readers.formats.warc_runs import results_of

    for end in parents_ends:
        end.close()  # Or it would not notice the parent's death.
    received = SimpleQueue["Run | None"]()

    def receive() -> None:
        """In a thread, or each process could wait for the other to empty a full pipe."""
        try:
            with suppress(EOFError, OSError):
                while True:
                    received.put(runs.recv())
        finally:
            received.put(None)

    threading.Thread(target=receive, daemon=True).start()
    while run := received.get():
        results.send(results_of(run))
    return ()
