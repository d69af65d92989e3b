"""Connects to MySQL. If TLS is required, a server without it is never sent the login."""

from collections.abc import Mapping
from typing import Any

import MySQLdb

_NO_TLS = "the URL requires TLS, and the MySQL server does not offer it"
_TLS_ERROR, _UNREACHABLE = 2026, (2002, 2003, 2005)
_ADDRESS = ("host", "port", "unix_socket", "connect_timeout")


def connect(options: Mapping[str, Any]) -> Any:
    """libmariadb logs in as plain text when the server has no TLS, except in a `VERIFY_` mode."""
    if options.get("ssl_mode", "REQUIRED" if options.get("ssl") else "") != "REQUIRED":
        return MySQLdb.connect(**options)
    _check_tls_is_offered(options)
    connection = MySQLdb.connect(**options)
    try:
        with connection.cursor() as cursor:  # A load balancer may have chosen another server.
            cursor.execute("SHOW SESSION STATUS LIKE 'Ssl_cipher'")
            if not any(cipher for _, cipher in cursor.fetchall()):
                raise MySQLdb.OperationalError(_TLS_ERROR, _NO_TLS)
    except BaseException:
        connection.close()
        raise
    return connection


def _check_tls_is_offered(options: Mapping[str, Any]) -> None:
    """Try a `VERIFY_` mode with no login. A refused certificate or user shows that there is TLS."""
    address = {name: options[name] for name in _ADDRESS if name in options}
    try:
        MySQLdb.connect(**address, user="anonymous", password="", ssl_mode="VERIFY_CA").close()
    except MySQLdb.OperationalError as error:
        if error.args[0] in _UNREACHABLE:
            raise
        if "SSL is required" in str(error):
            raise MySQLdb.OperationalError(_TLS_ERROR, _NO_TLS) from None
