"""Runs the real command, in processes of its own."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

# CI points TEST_PYTHON at a plain installation, which has none of the development packages.
# Otherwise tests/conftest.py puts a program here that forks each command from a loaded process.
PYTHON = [os.environ.get("TEST_PYTHON", sys.executable), "-P", "-m"]
ROOT = Path(__file__).parents[2]
PASSWORD = "a password for tests"


def environment(**variables):
    own = {"DJANGO_SETTINGS_MODULE": "dedupsite.settings", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    return {**os.environ, **own, **variables}


def dedupsite(*words, stdin=None, **variables):
    return subprocess.run(
        [*PYTHON, "dedupsite", *map(str, words)],
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        env=environment(**variables),
        timeout=120,
    )


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


class Processes:
    """Background processes that end with the test."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "data 文件夹"
        self.logs = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process, log in self.logs.items():
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60 if "serve" in process.args else 0.2)
            self.kill(process)
            print(log.read_text())

    def start(self, *words, **variables):
        log = self.folder / f"process-{len(self.logs)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*PYTHON, *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=environment(**variables),
                start_new_session=True,
            )
        self.logs[process] = log
        return process

    def celery(self, *words, **variables):
        return self.start("celery", "--app=dedupsite.celery", *words, **variables)

    def output(self, process):
        return self.logs[process].read_text()

    def kill(self, process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def serve(self, *options, **variables):
        """Start a site on a data folder of its own, and return its process and its address."""
        own = {
            "DEDUPSITE_HOME": str(self.home),
            "DATABASE_URL": "",
            "DEDUPSITE_ADMIN_PASSWORD": PASSWORD,
        }
        process = self.start("dedupsite", "serve", "--port=0", *options, **own | variables)

        def address():
            assert process.poll() is None, self.output(process)
            return re.search(r"Serving at (\S+)", self.output(process))

        return process, wait_for(address)[1]


def sign_in(page, address, password=PASSWORD, user="admin"):
    page.goto(address)
    page.get_by_label("Username").fill(user)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("button", name="Log out").wait_for()
