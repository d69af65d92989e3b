"""Jobs, the schedules that start some of them, and what the workers report of themselves."""

from dedupsite.jobs.models.jobs import STOPPED, UNFINISHED, Job, State, from_now
from dedupsite.jobs.models.monitoring import Heartbeat, Role, Sample
from dedupsite.jobs.models.schedules import Schedule

__all__ = [
    "STOPPED",
    "UNFINISHED",
    "Heartbeat",
    "Job",
    "Role",
    "Sample",
    "Schedule",
    "State",
    "from_now",
]
