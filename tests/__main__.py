"""Runs every test once, with half of the database's on SQLite and half on MariaDB or MySQL."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from dedupsite.stack.mysql import PrivateMySQL, server_program
from dedupsite.stack.processes import Group
from dedupsite.stack.programs import StackError
from dedupsite.stack.sockets import socket_folder

NOTHING_SELECTED = 5


@contextmanager
def server_url():
    """Give a new server's URL, or nothing if there can be none: its tests are then skipped."""
    with tempfile.TemporaryDirectory() as folder, socket_folder(Path(folder)) as sockets:
        try:
            servers = [PrivateMySQL(Path(folder), sockets)] if find_spec("MySQLdb") else []
        except StackError as error:
            print(error, file=sys.stderr)
            servers = []
        with Group(*servers):
            yield servers[0].url if servers else ""


def has_server():
    try:
        return bool(find_spec("MySQLdb") and server_program())
    except StackError:
        return False


def start_pytest(arguments, database_url="", **streams):
    environment = {**os.environ, "TEST_DATABASE_URL": database_url}
    # The tests start hundreds of processes, which would each compile the whole source.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "pytest", "-ra", *arguments]
    return subprocess.Popen(command, env=environment, **streams)


def side_by_side(arguments, first, *others):
    """Yield each part's status. The others' output is held back until the first has ended."""
    with ExitStack() as stack:
        shown = stack.enter_context(start_pytest([f"--parts={first}", *arguments]))
        held = {}
        for part in others:
            url = stack.enter_context(server_url()) if part == "server" else ""
            log = stack.enter_context(tempfile.TemporaryFile())
            own = [f"--parts={part}", "-o", f"cache_dir=.pytest_cache/{part}"]
            held[start_pytest([*own, *arguments], url, stdout=log, stderr=log)] = log
        yield shown.wait()
        for process, log in held.items():
            yield process.wait()
            log.seek(0)
            sys.stdout.buffer.write(log.read())


def main():
    parser = argparse.ArgumentParser(prog="./run test", description=__doc__, allow_abbrev=False)
    parser.add_argument(
        "--only", choices=["sqlite", "server"], help="run all that one database can"
    )
    parser.add_argument("--both", action="store_true", help="run the database tests on both")
    options, rest = parser.parse_known_args()
    statuses = set()
    if options.only == "sqlite":
        statuses.add(start_pytest(rest).wait())
    elif options.only == "server":
        with server_url() as url:
            statuses.add(start_pytest(["--parts=server", *rest], url).wait())
    elif options.both or not has_server():
        statuses.update(side_by_side(rest, "plain,sqlite", "server"))
    else:
        statuses.update(side_by_side([*rest, "--halves"], "plain", "sqlite", "server"))
    return max(map(abs, statuses - {NOTHING_SELECTED}), default=NOTHING_SELECTED)


sys.exit(main())
