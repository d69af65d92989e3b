"""Does part of a command's work in a forked process, which shares the input without a copy.

Only the commands use it: a library or a server may have threads, which a fork would not take along.
"""

import fcntl
import os
import pickle
import signal
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, NoReturn, TypeVar

T = TypeVar("T")
_PIPE_BYTES = 1 << 20
_ITEM, _FAILURE, _END = range(3)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
