"""Django's MySQL backend, which here sends no login in plain text if TLS is required."""

from typing import Any

from django.db.backends.mysql import base

from filters.mysql_connections import connect


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        return connect(conn_params)
