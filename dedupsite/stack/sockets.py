"""Unix sockets for the private servers."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A socket's path has at most 103 bytes on macOS and 107 on Linux, its own name included.
_LONGEST_FOLDER = 85


@contextmanager
def socket_folder(preferred: Path) -> Iterator[Path]:
    """Give a folder that only this user can enter: the servers have no other password."""
    text = str(preferred)
    if len(text) <= _LONGEST_FOLDER and text.isascii() and not set(text) & set(" #%&?@:+"):
        preferred.mkdir(parents=True, exist_ok=True)
        preferred.chmod(0o700)
        yield preferred
    else:
        with tempfile.TemporaryDirectory(prefix="dedupsite-", dir="/tmp") as folder:
            yield Path(folder)


def answers(path: Path, question: bytes = b"", expected: bytes = b"") -> bool:
    """Say whether a server listens on the socket, and its reply starts as expected."""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(1)
        try:
            client.connect(str(path))
            client.sendall(question)
            reply = client.recv(256)
        except OSError:
            return False
        return bool(reply) and reply.startswith(expected)
