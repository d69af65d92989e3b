"""Private servers for tests."""

from contextlib import contextmanager

import pytest

from dedupsite.stack.processes import Group
from dedupsite.stack.programs import StackError
from dedupsite.stack.redis import PrivateRedis
from dedupsite.stack.sockets import socket_folder


@contextmanager
def private_redis(folder):
    with socket_folder(folder) as sockets:
        try:
            server = PrivateRedis(folder, sockets)
        except StackError as error:
            pytest.skip(str(error))
        with Group(server):
            yield server
