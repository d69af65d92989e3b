"""The RQ worker, with a heartbeat that the queue states page can read."""

from typing import Any

from rq import Worker

from dedupsite.jobs.models import Role
from dedupsite.jobs.monitoring.heartbeats import INTERVAL, Pulse

_IDLE_MARGIN = 15  # An idle RQ worker wakes this many seconds before its key would expire.


class BeatingWorker(Worker):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        options |= {"worker_ttl": INTERVAL + _IDLE_MARGIN, "job_monitoring_interval": INTERVAL}
        super().__init__(*arguments, **options)
        self._pulse = Pulse(Role.RQ)

    def heartbeat(self, *arguments: Any, **options: Any) -> None:
        if not self.is_horse:
            self._pulse.beat()
        super().heartbeat(*arguments, **options)

    def teardown(self) -> None:
        if not self.is_horse:
            self._pulse.stop()
        super().teardown()
