"""The application's own processes: the web server and the workers."""

import errno
import os
import socket
import sys

from dedupsite.stack.processes import Child
from dedupsite.stack.programs import StackError

_NO_SUCH_ADDRESS = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)
# -P keeps a `filters` folder in the working directory from shadowing the package.
_PYTHON = [sys.executable, "-P", "-m"]
_CELERY = [*_PYTHON, "celery", "--quiet", "--app=dedupsite.celery"]


def free_port(host: str, wanted: int) -> int:
    """Return the port if it is free, or any free one for 0."""
    try:
        with socket.create_server((host, wanted), family=_family(host)) as probe:
            port: int = probe.getsockname()[1]
            return port
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno in _NO_SUCH_ADDRESS:
            raise StackError(f"this machine has no address {host}; correct --host") from None
        cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else "no such port"
        raise StackError(
            f"cannot listen on port {wanted} ({cause}); choose another with --port"
        ) from None


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def web_server(host: str, port: int) -> Child:
    options = [
        f"--bind={authority(host, port)}",
        "--workers=2",
        "--threads=8",
        "--preload",
        "--graceful-timeout=2",
        "--log-level=warning",
        "--no-control-socket",
    ]
    command = [*_PYTHON, "gunicorn", *options, "dedupsite.wsgi"]
    return Child("The web server", command, ready=lambda: _listening(host, port))


def workers(with_redis: bool, concurrency: int) -> dict[str, Child]:
    """Return the workers, by the names that `serve --only` takes."""
    if not with_redis:
        return {"runner": Child("The runner", [*_PYTHON, "dedupsite", "work"])}
    celery = ["worker", f"--concurrency={concurrency}", "--without-gossip", "--without-mingle"]
    rq = ["rqworker", "dedupsite", "--serializer=rq.serializers.JSONSerializer", "--verbosity=0"]
    return {
        # Signalling the pool too makes it hand its jobs back, where it would finish them first.
        "celery": Child("The Celery worker", [*_CELERY, *celery], stop_group=True),
        "beat": Child("Celery beat", [*_CELERY, "beat"]),
        "rq": Child("The RQ worker", [*_PYTHON, "dedupsite", *rq], grace=3),
    }


def _listening(host: str, port: int) -> bool:
    with socket.socket(_family(host)) as client:
        own = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return client.connect_ex((own, port)) == 0


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
