"""The private servers of `serve --stack`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dedupsite.stack.addresses import announce, claim_stack
from dedupsite.stack.mysql import PrivateMySQL
from dedupsite.stack.processes import Group
from dedupsite.stack.redis import PrivateRedis
from dedupsite.stack.sockets import socket_folder

_KINDS: dict[str, type[PrivateMySQL | PrivateRedis]] = {
    "DATABASE_URL": PrivateMySQL,
    "REDIS_URL": PrivateRedis,
}


@contextmanager
def private_servers(home: Path) -> Iterator[Group]:
    """Run a server for each of DATABASE_URL and REDIS_URL that is not set, and set it."""
    folder = home / "stack"
    folder.mkdir(mode=0o700, exist_ok=True)
    with claim_stack(home) as file, socket_folder(folder) as sockets:
        servers = {
            name: kind(folder, sockets) for name, kind in _KINDS.items() if not os.environ.get(name)
        }
        addresses = {name: server.url for name, server in servers.items()}
        announce(file, addresses)
        os.environ.update(addresses)
        with Group(*servers.values()) as group:
            yield group
