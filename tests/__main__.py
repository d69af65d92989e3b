"""Runs every test once, with half of the database's on SQLite and half on MariaDB or MySQL."""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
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
            statuses.add(start_pytest(["--server-pass", *rest], url).wait())
    else:
        rest += ["--halves"] * (not options.both and has_server())
        # Side by side, to keep the whole short. The second's output is held back until the end.
        with start_pytest(rest) as first, server_url() as url, tempfile.TemporaryFile() as held:
            arguments = ["--server-pass", "-o", "cache_dir=.pytest_cache/server", *rest]
            second = start_pytest(arguments, url, stdout=held, stderr=held)
            statuses.update((first.wait(), second.wait()))
            held.seek(0)
            sys.stdout.buffer.write(held.read())
    return max(map(abs, statuses - {NOTHING_SELECTED}), default=NOTHING_SELECTED)


sys.exit(main())
