"""Child processes that are restarted when they die, and never outlive their parent."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from dedupsite.stack.programs import StackError

_MAX_QUICK_DEATHS = 5
_QUICK_SECONDS = 10
_PR_SET_PDEATHSIG = 1


class Child:
    """A command in a process group of its own. Output goes to `log`, or to standard error."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        *,
        log: Path | None = None,
        ready: Callable[[], bool] = lambda: True,
        grace: float = 10,
        stop_group: bool = False,
    ) -> None:
        self.name = name
        self._command = command
        self.log = log
        self._ready = ready
        self._grace = grace
        self._stop_group = stop_group
        self._process: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self._quick_deaths = 0

    @property
    def pid(self) -> int:
        assert self._process, "it has not been started"
        return self._process.pid

    def start(self) -> None:
        """Start the process, and return once it is ready."""
        with open(self.log or os.devnull, "ab") as log:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log if self.log else 2,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                preexec_fn=_end_with_parent if sys.platform == "linux" else None,
            )
        self._started = time.monotonic()
        while not self._ready():
            if self._process.poll() is not None:
                raise StackError(f"{self.name} did not start{self._last_words()}")
            time.sleep(0.05)

    def revive(self) -> None:
        """Start the process again if it has ended, unless it keeps ending at once."""
        if self._process is None or self._process.poll() is None:
            return
        self._signal_group(signal.SIGKILL)
        quick = time.monotonic() - self._started < _QUICK_SECONDS
        self._quick_deaths = self._quick_deaths + 1 if quick else 0
        if self._quick_deaths >= _MAX_QUICK_DEATHS:
            raise StackError(f"{self.name} keeps stopping{self._last_words()}")
        print(f"{self.name} stopped; starting it again.", file=sys.stderr)
        self.start()

    def ask_to_stop(self) -> None:
        if self._process and self._process.poll() is None:
            if self._stop_group:
                self._signal_group(signal.SIGTERM)
            else:
                self._process.terminate()

    def await_stop(self) -> None:
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(self._grace)
            self._signal_group(signal.SIGKILL)
            self._process.wait()
            self._process = None

    def _signal_group(self, number: int) -> None:
        if self._process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, number)

    def _last_words(self) -> str:
        if self.log is None:
            return "; its messages are above"
        lines = self.log.read_text(errors="replace").strip().splitlines()[-20:] or [""]
        cause = next((line for line in lines if "ERROR" in line), lines[-1])
        return f": {cause} (see {self.log})"


class Group:
    """Children that run for the length of a `with` block, and are stopped together."""

    def __init__(self, *children: Child) -> None:
        self._children = children

    def __enter__(self) -> "Group":
        try:
            for child in self._children:
                child.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.ask_to_stop()
        for child in self._children:
            child.await_stop()

    def revive(self) -> None:
        for child in self._children:
            child.revive()


def _end_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
