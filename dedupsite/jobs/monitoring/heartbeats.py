"""How workers and beat show that they are alive."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import Error, connection
from django.db.models.functions import Now

from dedupsite.jobs.models import Heartbeat, Role, from_now

INTERVAL = 5
SILENCE = 4 * INTERVAL  # After so many seconds, a process counts as gone.
_KEPT_SECONDS = 24 * 3600
_GOODBYE_SECONDS = 1


class Pulse:
    """One process's heartbeat. A database that is down only makes it miss one."""

    def __init__(self, role: Role) -> None:
        self._role = role
        self._name = f"{role.value} {socket.gethostname()[:150]}:{os.getpid()}"
        self._last = float("-inf")
        self._stopped = threading.Event()

    def beat(self) -> None:
        if time.monotonic() - self._last >= INTERVAL - 1 and not self._stopped.is_set():
            self._last = time.monotonic()
            self._write(stopped=False)

    def keep_beating(
        self, seconds: float = INTERVAL, also: Callable[[], None] | None = None
    ) -> None:
        """Beat from a thread, so that a process which is busy with a long job is still heard."""

        def loop() -> None:
            while not self._stopped.is_set():
                self.beat()
                if also:
                    also()
                self._stopped.wait(seconds)

        threading.Thread(target=loop, daemon=True).start()

    def stop(self) -> None:
        """A signal handler may call this in mid-query, so it uses another thread's connection."""
        self._stopped.set()
        goodbye = threading.Thread(target=self._write, args=(True,), daemon=True)
        goodbye.start()
        goodbye.join(_GOODBYE_SECONDS)

    def _write(self, stopped: bool) -> None:
        with suppress(Exception):  # Not all of a driver's errors come wrapped as Django's.
            if not Heartbeat.objects.filter(pk=self._name).update(seen_at=Now(), stopped=stopped):
                Heartbeat.objects.filter(seen_at__lt=from_now(-_KEPT_SECONDS)).delete()
                Heartbeat.objects.create(
                    name=self._name, role=self._role, seen_at=Now(), stopped=stopped
                )
        # Celery and RQ fork, and a child must not inherit the connection.
        with suppress(Error):
            connection.close()
