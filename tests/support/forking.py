"""Gives a `python` whose commands start at once, as forks of a process that has loaded them."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

CLIENT = Path(__file__).with_name("fork_client.py")
# Objects between garbage collections. With Python's 700, those slow every query and page.
YOUNG_OBJECTS = 50_000


def can_fork():
    try:
        os.close(os.pidfd_open(os.getpid()))
    except (AttributeError, OSError):  # Only Linux has it.
        return False
    return "TEST_PYTHON" not in os.environ


@contextmanager
def forking_python(variables, database):
    """Give the program's path. `variables` is the environment that most commands will have."""
    with tempfile.TemporaryDirectory(prefix="dedupsite-", dir="/tmp") as folder:
        python = Path(folder, "python")
        client = shlex.join([sys.executable, "-I", "-S", str(CLIENT), folder])
        python.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
        python.chmod(0o700)
        command = [sys.executable, "-P", "-m", "tests.support.fork_server", folder, database]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=variables, start_new_session=True, **pipes) as server:
            assert server.stdout.readline(), "the fork server did not start"
            yield str(python)
