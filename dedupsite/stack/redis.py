"""A private Redis server."""

from pathlib import Path

from dedupsite.stack.processes import Child
from dedupsite.stack.programs import require_program
from dedupsite.stack.sockets import answers


class PrivateRedis(Child):
    """Keeps its data in `folder`, and listens only on a socket in `sockets`."""

    def __init__(self, folder: Path, sockets: Path) -> None:
        program = require_program(("redis-server", "valkey-server"), "redis-server", "redis")
        socket = sockets / "redis.sock"
        self.url = f"unix://{socket}?db=0"
        super().__init__(
            "Redis",
            [program, "--port", "0", "--unixsocket", str(socket), "--dir", str(folder)],
            log=folder / "redis.log",
            ready=lambda: answers(socket, b"PING\r\n", b"+PONG"),
        )
