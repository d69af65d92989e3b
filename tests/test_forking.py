"""A forked command must not hide what a new interpreter would show."""

import re
import signal

import psutil
import pytest

from tests.support.commands import dedupsite, wait_for


@pytest.mark.slow
@pytest.mark.unforked
def test_every_command_loads_in_a_new_interpreter():
    commands = re.findall(r"^    (\w+) ", dedupsite("--help").stdout, re.MULTILINE)
    assert "serve" in commands
    for command in commands:
        result = dedupsite(command, "--help")
        assert (result.returncode, result.stderr) == (0, ""), command


def test_a_command_that_crashes_or_is_killed_says_so():
    crashed = dedupsite("shell", "--no-imports", "-c", "1 / 0")
    assert (crashed.returncode, "ZeroDivisionError" in crashed.stderr) == (1, True)
    killed = dedupsite("shell", "--no-imports", "-c", "import os; os.kill(os.getpid(), 9)")
    assert killed.returncode == -signal.SIGKILL


def test_a_kill_reaches_the_command_itself(processes):
    code = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    process = processes.start("dedupsite", "shell", "--no-imports", "-c", code)
    pid = int(wait_for(lambda: processes.output(process)))
    processes.kill(process)
    wait_for(lambda: not psutil.pid_exists(pid))
