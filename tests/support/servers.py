"""Private servers for tests."""

import random
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest
from redis import Redis

from dedupsite.stack.processes import Child, Group
from dedupsite.stack.programs import StackError, find_program
from dedupsite.stack.redis import PrivateRedis
from dedupsite.stack.services import _listening
from dedupsite.stack.sockets import socket_folder
from tests.support.commands import wait_for

# Below the ports that the system hands out, which a client could take before the server starts.
_PORTS = iter(random.SystemRandom().sample(range(20_000, 32_000), 1000))


def quiet_port():
    return next(port for port in _PORTS if not _listening("127.0.0.1", port))


@contextmanager
def private_redis(folder):
    with socket_folder(folder) as sockets:
        try:
            server = PrivateRedis(folder, sockets)
        except StackError as error:
            pytest.skip(str(error))
        with Group(server):
            yield server


def redis_on_port(folder, *options, tls=False):
    """Return a Redis on loopback that is not started yet, and its port."""
    if not (program := find_program("redis-server", "valkey-server")):
        pytest.skip("needs Redis")
    port = quiet_port()
    (folder := folder / str(port)).mkdir()
    ports = ["--port", "0", "--tls-port", str(port)] if tls else ["--port", str(port)]
    command = [program, "--bind", "127.0.0.1", *ports, "--dir", str(folder), *map(str, options)]
    ready = partial(_listening, "127.0.0.1", port)
    return Child("Redis", command, log=folder / "log", ready=ready), port


@contextmanager
def redis_cluster(folder):
    """Give the URL of a cluster of three nodes."""
    buses = [quiet_port() for _ in range(3)]
    nodes = dict(
        redis_on_port(folder, "--cluster-enabled", "yes", "--cluster-port", b) for b in buses
    )
    with Group(*nodes):
        ports = list(nodes.values())
        clients = [Redis("127.0.0.1", port) for port in ports]
        for n, client in enumerate(clients):
            slots = 16384 * n // 3, 16384 * (n + 1) // 3 - 1
            client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
            client.execute_command("CLUSTER", "MEET", "127.0.0.1", ports[0], buses[0])
        wait_for(lambda: all(each.cluster("info")["cluster_state"] == "ok" for each in clients))
        yield f"redis+cluster://127.0.0.1:{ports[0]}"


def certificate(folder):
    """Return a self-signed certificate for loopback, and its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    key, cert = folder / "key.pem", folder / "certificate.pem"
    making = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([*making.split(), "-keyout", key, "-out", cert], check=True)
    return cert, key
