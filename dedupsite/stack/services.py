"""The application's own processes: the web server and the workers."""

import os
import socket
import sys

from dedupsite.stack.processes import Child
from dedupsite.stack.programs import StackError

HOST = "127.0.0.1"
# -P keeps a `filters` folder in the working directory from shadowing the package.
_PYTHON = [sys.executable, "-P", "-m"]
_CELERY = [*_PYTHON, "celery", "--quiet", "--app=dedupsite.celery"]


def free_port(wanted: int) -> int:
    """Return the port if it is free, or any free one for 0."""
    try:
        with socket.create_server((HOST, wanted)) as probe:
            port: int = probe.getsockname()[1]
            return port
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
        raise StackError(
            f"cannot listen on port {wanted} ({cause}); choose another with --port"
        ) from None


def web_server(port: int) -> Child:
    options = [
        f"--bind={HOST}:{port}",
        "--workers=2",
        "--threads=8",
        "--preload",
        "--graceful-timeout=2",
        "--log-level=warning",
        "--no-control-socket",
    ]
    command = [*_PYTHON, "gunicorn", *options, "dedupsite.wsgi"]
    return Child("The web server", command, ready=lambda: _listening(port))


def workers(with_redis: bool, concurrency: int) -> list[Child]:
    if not with_redis:
        return [Child("The runner", [*_PYTHON, "dedupsite", "work"])]
    celery = ["worker", f"--concurrency={concurrency}", "--without-gossip", "--without-mingle"]
    rq = ["rqworker", "dedupsite", "--serializer=rq.serializers.JSONSerializer", "--verbosity=0"]
    return [
        # Signalling the pool too makes it hand its jobs back, where it would finish them first.
        Child("The Celery worker", [*_CELERY, *celery], stop_group=True),
        Child("Celery beat", [*_CELERY, "beat"]),
        Child("The RQ worker", [*_PYTHON, "dedupsite", *rq], grace=3),
    ]


def _listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0
