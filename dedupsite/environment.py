"""Turns environment variables into settings, naming the variable when one is wrong."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote
from zoneinfo import ZoneInfo

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from dedupsite.stack.addresses import running_stack
from filters import server_options
from filters.server_urls import UNREADABLE, spills_password


def positive_number(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not (value.isascii() and value.isdigit() and int(value)):
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}")
    return int(value)


def whole_number(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not (value.isascii() and value.isdigit()):
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}")
    return int(value)


def switch(name: str) -> bool:
    value = os.environ.get(name) or "0"
    if value not in ("0", "1"):
        raise ImproperlyConfigured(f"{name} must be 0 or 1, not {value!r}")
    return value == "1"


def folder(name: str, default: Path) -> Path:
    return Path(os.environ.get(name) or default).expanduser().absolute()


def time_zone(name: str) -> str:
    value = os.environ.get(name) or "UTC"
    try:
        return ZoneInfo(value).key
    except (KeyError, ValueError, OSError):
        raise ImproperlyConfigured(
            f"{name} must be a time zone such as Asia/Shanghai, not {value!r}"
        ) from None


class Origin(NamedTuple):
    host: str
    host_and_port: str


def https_origin(name: str) -> Origin | None:
    """Return the variable's host, spelt as a browser sends it."""
    if not (value := os.environ.get(name)):
        return None
    found = re.fullmatch(r"https://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?", value.lower())
    if not found:
        raise ImproperlyConfigured(
            f"{name} must be https:// and a host name in ASCII, with no path, "
            "as in https://dedup.example.com"
        )
    return Origin(found[1], found[1] + (found[2] or "").removesuffix(":443"))


def comma_list(name: str) -> list[str]:
    return [item.strip() for item in os.environ.get(name, "").split(",") if item.strip()]


def package_folder(name: str) -> Path:
    """Find an installed package without importing it."""
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise ImproperlyConfigured(f"the package {name} is not installed")
    return Path(spec.origin).parent


def server_urls(home: Path) -> tuple[str, str]:
    """Return the database's URL and Redis's. Commands beside `serve --stack` get its servers."""
    stack = {} if os.environ.get("DATABASE_URL") else running_stack(home)
    database_url, redis_url = (
        os.environ.get(name) or stack.get(name, "") for name in ("DATABASE_URL", "REDIS_URL")
    )
    embedded = f"sqlite:///{quote(str(home / 'dedupsite.sqlite3'))}"
    return database_url or embedded, redis_url and _redis(redis_url)


def _redis(url: str) -> str:
    if not url.lower().startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured("REDIS_URL must start with redis://, rediss:// or unix://")
    if spills_password(url.partition("://")[2].partition("?")[0], parse_qs(url.partition("?")[2])):
        raise ImproperlyConfigured(f"REDIS_URL: {UNREADABLE}")
    try:
        return server_options.redis_url(url)
    except ValueError as error:
        raise ImproperlyConfigured(f"REDIS_URL: {error}") from None


def database(url: str) -> dict[str, Any]:
    scheme, _, rest = url.partition("://")
    if scheme not in ("sqlite", "mysql", "mariadb"):
        raise ImproperlyConfigured("DATABASE_URL must start with mysql://, mariadb:// or sqlite://")
    try:
        config = dict(dj_database_url.parse(url if scheme == "sqlite" else f"mysql://{rest}"))
    except ValueError:
        raise ImproperlyConfigured(
            "DATABASE_URL cannot be parsed; percent-encode special characters in the password"
        ) from None
    if config["NAME"] in ("", ":memory:"):
        raise ImproperlyConfigured("DATABASE_URL names no database")
    return _sqlite(str(config["NAME"])) if scheme == "sqlite" else _mysql(config)


def _sqlite(path: str) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {
            # A transaction that starts as a reader cannot wait for the write lock; it fails.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=20000;"
                "PRAGMA cache_size=-65536; PRAGMA temp_store=MEMORY"
            ),
        },
    }


def _mysql(config: dict[str, Any]) -> dict[str, Any]:
    if find_spec("MySQLdb") is None:
        raise ImproperlyConfigured(
            "MySQL needs the mysqlclient package: install dedupsite with its [mysql] extra"
        )
    try:
        given = server_options.mysql_options(config.get("OPTIONS", {}))
    except ValueError as error:
        raise ImproperlyConfigured(f"DATABASE_URL: {error}") from None
    options = {
        "connect_timeout": 10,
        **given,
        "charset": "utf8mb4",
        # Under REPEATABLE READ, an import would not see what the lock's last holder wrote.
        "isolation_level": "read committed",
        # Leases are timed by the server's clock, which must read UTC as Django does.
        "init_command": "SET sql_mode='STRICT_ALL_TABLES', time_zone='+00:00'",
    }
    return {**config, "ENGINE": "dedupsite.db.mysql", "OPTIONS": options}
