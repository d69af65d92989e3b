"""Tells other commands where the servers of a running `serve --stack` are."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dedupsite.stack.programs import StackError

# The file counts only while it is locked, so one that a crash left behind misleads nobody.
_FILE = "stack.json"


@contextmanager
def claim_stack(home: Path) -> Iterator[IO[str]]:
    """Hold the data folder's one stack, and give the file for `announce`."""
    with (home / _FILE).open("a+") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StackError(f"another `serve --stack` is using {home}") from None
        file.truncate(0)
        yield file


def announce(file: IO[str], variables: dict[str, str]) -> None:
    json.dump(variables, file)
    file.flush()


def running_stack(home: Path) -> dict[str, str]:
    """Return DATABASE_URL and REDIS_URL of the stack that runs on this folder, if one does."""
    try:
        with (home / _FILE).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                variables: dict[str, str] = json.loads(file.read() or "{}")
                return variables
    except FileNotFoundError:
        pass
    return {}
