"""When a cron expression next comes round."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
}


def next_run(expression: str, zone: str, after: datetime) -> datetime | None:
    """Return the first time after this one, or None if there is none or the expression is bad.

    As in Debian's cron, a fixed time runs once on a day when the clocks change.
    """
    fields = _NAMED.get(expression, expression)
    if len(fields.split()) != 5:
        return None
    try:
        times = (time.astimezone(UTC) for time in CronSim(fields, after.astimezone(ZoneInfo(zone))))
        # In the hour that occurs twice, the first answer can lie in its earlier half.
        return next((time for time in times if time > after), None)
    except (CronSimError, ValueError):
        return None
