"""Does part of a command's work in a forked process, which shares the input without a copy.

Only the commands use it: a library or a server may have threads, which a fork would not take along.
"""

import fcntl
import os
import pickle
import signal
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import IO, NoReturn, TypeVar

from filters.batches import batched_by_weight

S = TypeVar("S")
T = TypeVar("T")
MAX_PROCESSES = 4  # Each holds a site in memory, and one gathers all their results.
_SHARES = 100  # Enough to even out the load. A share's number must fit a byte.
_PIPE_BYTES = 1 << 20
_ITEM, _FAILURE, _END = range(3)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def useful_processes() -> int:
    return min(cores(), MAX_PROCESSES)


def forked(produce: Callable[[], Iterable[T]]) -> AbstractContextManager[Iterator[T]]:
    """Start `produce` in a child at once, and give what it yields. Its error is raised here.

    If the child dies, that is an error too, and never an early end. It does not outlive the block.
    """

    def work(send: Callable[[T], None]) -> None:
        for item in produce():
            send(item)

    return forked_sender(work)


@contextmanager
def forked_sender(work: Callable[[Callable[[T], None]], None]) -> Iterator[Iterator[T]]:
    """As `forked`, for work that cannot yield: it is given a function to send each item with."""
    readable, writable = os.pipe()
    with suppress(AttributeError, OSError):  # Only Linux has it, and it is only for speed.
        fcntl.fcntl(writable, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    with open(readable, "rb") as source:
        with open(writable, "wb") as sink:
            if not (child := os.fork()):
                source.close()
                _send(work, sink)
        try:
            yield _received(source)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def spread(
    work: Callable[[S], Iterable[T]], tasks: Sequence[S], cost: Callable[[S], int], processes: int
) -> Iterator[T]:
    """Yield all that `work` yields for the tasks, in no set order. This process works too.

    A process that is free takes the costliest tasks that are left. What the others yield waits in
    temporary files, so that they never wait for this one.
    """
    if processes < 2 or len(tasks) < 2:
        yield from chain.from_iterable(map(work, tasks))
        return
    from filters.temporary import temporary_file

    ordered = sorted(tasks, key=cost, reverse=True)
    shares = list(batched_by_weight(ordered, cost, sum(map(cost, tasks)) // _SHARES + 1))

    def results(taken: bytes = b"") -> Iterator[T]:
        while number := taken or tickets.read(1):
            taken = b""
            yield from chain.from_iterable(map(work, shares[number[0]]))

    def set_aside(file: IO[bytes]) -> list[int]:
        count = 0
        for item in results():
            pickle.dump(item, file)
            count += 1
        file.flush()
        return [count]

    readable, writable = os.pipe()
    with open(readable, "rb", buffering=0) as tickets, ExitStack() as stack:
        with open(writable, "wb") as sink:
            sink.write(bytes(range(1, len(shares))))
        files = [stack.enter_context(temporary_file()) for _ in shares[1:processes]]
        children = [stack.enter_context(forked(partial(set_aside, file))) for file in files]
        yield from results(b"\0")
        for file, (count,) in zip(files, children, strict=True):
            file.seek(0)
            yield from (pickle.load(file) for _ in range(count))


def _send(work: Callable[[Callable[[T], None]], None], sink: IO[bytes]) -> NoReturn:
    def send(item: T) -> None:
        pickle.dump((_ITEM, item), sink)
        sink.flush()

    try:
        try:
            work(send)
            pickle.dump((_END, None), sink)
        except BaseException as error:
            pickle.dump((_FAILURE, error), sink)
        sink.flush()
    finally:
        os._exit(0)  # What is open belongs to the parent, which cleans it up.


def _received(source: IO[bytes]) -> Generator[T, None, None]:
    while True:
        try:
            kind, content = pickle.load(source)
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError("a helping process died, perhaps for lack of memory") from None
        if kind == _FAILURE:
            raise content
        if kind == _END:
            return
        yield content
