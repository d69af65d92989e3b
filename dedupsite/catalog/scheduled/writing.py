"""Tells whether a file is still being written."""

import fcntl
import os
import signal
import time
from pathlib import Path
from typing import IO

from django.conf import settings

# A file that may be unfinished must rest this many times as long: by default two minutes.
# Less takes in stalled transfers, and more delays whole files that lack a last line end.
DOUBT_FACTOR = 8
_SAMPLE_BYTES = 4096
_CLOSING = (b"]", b"}", b">")  # JSON and XML need no last line end, and their readers notice a cut.


def longest_rest() -> float:
    seconds: float = DOUBT_FACTOR * settings.INBOX_SETTLE_SECONDS
    return seconds


def looks_finished(file: IO[bytes]) -> bool:
    return not (_is_open_for_writing(file) or must_rest(file))


def must_rest(file: IO[bytes]) -> bool:
    """A writer may be invisible from here, or may open the file anew for each piece."""
    status, is_open = os.fstat(file.fileno()), _is_open_for_writing(file)
    if is_open or (is_open is not None and not _ends_abruptly(file, status.st_size)):
        return False
    return (
        abs(time.time() - status.st_mtime) < longest_rest()
    )  # A file server's clock can be ahead.


def is_inside_a_line(file: IO[bytes], offset: int) -> bool:
    """Say whether a text that was cut there would end in a part of a line."""
    around = os.pread(file.fileno(), 2, max(offset - 1, 0))
    return len(around) == 2 and not {*around} & {*b"\r\n"} and _is_text(file)


def _ends_abruptly(file: IO[bytes], size: int) -> bool:
    last = os.pread(file.fileno(), 1, max(size - 1, 0))
    return last not in (b"\n", b"\r", *_CLOSING) and _is_text(file)


def _is_text(file: IO[bytes]) -> bool:
    """Archives and compressed files have zero bytes, and their readers notice a cut."""
    start = os.pread(file.fileno(), _SAMPLE_BYTES, 0)
    return b"\0" not in start


def _is_open_for_writing(file: IO[bytes]) -> bool | None:
    """Linux refuses a read lease on such a file, to its owner or root. None if it cannot tell."""
    try:
        if not _is_local(file):
            return None
        # Should a writer come meanwhile, the default signal would end this process.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True
    except (OSError, AttributeError):
        return None
    return False


def _is_local(file: IO[bytes]) -> bool:
    device = os.fstat(file.fileno()).st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    mounts = (
        line.split(" - ")
        for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    )
    shared = ("nfs", "cifs", "smb", "fuse", "9p", "virtiofs", "ceph")
    return not any(where.split()[2] == number and what.startswith(shared) for where, what in mounts)
