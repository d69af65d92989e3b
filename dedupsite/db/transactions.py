"""The transaction in which shared locks are taken."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from django.conf import settings
from django.db import Error, connection, transaction

_inside = ContextVar("inside", default=False)


@contextmanager
def short_transaction() -> Iterator[None]:
    """As `atomic`, but MySQL hangs up on a process that freezes inside, which frees its locks."""
    if connection.vendor != "mysql" or _inside.get():
        with transaction.atomic():
            yield
        return
    # The other two are for a freeze in the middle of a statement or of its answer.
    limits = ("wait_timeout", "net_read_timeout", "net_write_timeout")
    _set(limits, f"{max(settings.LEASE_SECONDS, 5):.0f}")
    _inside.set(True)
    try:
        with transaction.atomic():
            yield
    finally:
        _inside.set(False)
        with suppress(Error):
            _set(limits, "DEFAULT")


def _set(variables: tuple[str, ...], value: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET " + ", ".join(f"SESSION {name} = {value}" for name in variables))
