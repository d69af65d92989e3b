"""Refuses a database connection in plain text, if `DATABASE_URL` requires TLS."""

from typing import Any

from django.db import OperationalError

from filters.server_options import NO_TLS, lacks_tls


def require_tls(connection: Any, **_: Any) -> None:
    if connection.vendor == "mysql" and lacks_tls(
        connection.connection, connection.settings_dict["OPTIONS"]
    ):
        connection.connection.close()
        connection.connection = None
        raise OperationalError(NO_TLS)
