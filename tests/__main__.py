"""Runs the tests on all cores: by default on SQLite, and without those that are marked slow."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from dedupsite.stack.mysql import PrivateMySQL
from dedupsite.stack.processes import Group
from dedupsite.stack.programs import StackError
from dedupsite.stack.sockets import socket_folder

NOTHING_SELECTED = 5
# One more than the cores, as tests also wait. Each costs some seconds to start, and a database.
WORKERS = min((os.cpu_count() or 1) + 1, 6)
MEMORY_FOLDER = "/dev/shm"
# Every private MariaDB or MySQL has a log of 1 GB, and a test may start another.
BYTES_A_WORKER = 3 * 2**30


def scratch_folder():
    """It is in memory if there is room, where a commit does not wait for the disk."""
    in_memory = (
        os.access(MEMORY_FOLDER, os.W_OK)
        and not os.statvfs(MEMORY_FOLDER).f_flag & os.ST_NOEXEC
        and shutil.disk_usage(MEMORY_FOLDER).free > WORKERS * BYTES_A_WORKER
    )
    return tempfile.TemporaryDirectory(dir=MEMORY_FOLDER if in_memory else None)


@contextmanager
def server_url(scratch):
    """Give a new server's URL, or nothing if there can be none: its tests are then skipped."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder, socket_folder(Path(folder)) as sockets:
        try:
            servers = [PrivateMySQL(Path(folder), sockets)] if find_spec("MySQLdb") else []
        except StackError as error:
            print(error, file=sys.stderr)
            servers = []
        with Group(*servers):
            yield servers[0].url if servers else ""


def run_pytest(database, workers, arguments):
    """Return the status. On a server, each worker has one of its own."""
    with scratch_folder() as scratch, ExitStack() as stack:
        servers = max(workers, 1) if database == "server" else 0
        urls = [stack.enter_context(server_url(scratch)) for _ in range(servers)]
        environment = {**os.environ, "TEST_DATABASE_URLS": " ".join(urls), "TMPDIR": scratch}
        # The tests start hundreds of processes, which would each compile the whole source.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        own = [f"--database={database}", "-o", f"cache_dir=.pytest_cache/{database}"]
        if workers:
            own += [f"--numprocesses={workers}", "--dist=worksteal", "--max-worker-restart=0"]
        command = [sys.executable, "-m", "pytest", "-ra", *own, *arguments]
        with subprocess.Popen(command, env=environment) as process:
            return process.wait()


def main():
    parser = argparse.ArgumentParser(prog="./run test", description=__doc__, allow_abbrev=False)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--all", action="store_true", help="run every test, on both databases")
    scope.add_argument("--server", action="store_true", help="run all that use MariaDB or MySQL")
    parser.add_argument("-n", type=int, dest="workers", help="how many workers; 0 for none")
    options, rest = parser.parse_known_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The scratch folder must go.
    named = any("::" in word for word in rest)
    workers = options.workers
    if workers is None:
        workers = 0 if named else WORKERS
    if options.all or options.server or named:
        rest.append("--slow")

    statuses = set() if options.server else {run_pytest("sqlite", workers, rest)}
    if options.all or options.server or (named and statuses == {NOTHING_SELECTED}):
        statuses.add(run_pytest("server", workers, rest))
    return max(map(abs, statuses - {NOTHING_SELECTED}), default=NOTHING_SELECTED)


sys.exit(main())
