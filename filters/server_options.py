"""What a MySQL or Redis URL means. The site, Celery, RQ, the filters and the queues ask here."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from filters.messages import Message

_TLS_FILES = ("ca", "capath", "cert", "key", "cipher")
_TLS_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")


def mysql_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Spell a URL's options as mysqlclient wants them. Raises ValueError."""
    options = {name.replace("-", "_"): value for name, value in given.items()}
    if files := {key: options.pop(f"ssl_{key}") for key in _TLS_FILES if f"ssl_{key}" in options}:
        options["ssl"] = files | (options["ssl"] if isinstance(options.get("ssl"), dict) else {})
    if "ssl_mode" in options:
        options["ssl_mode"] = str(options["ssl_mode"]).upper()
        if options["ssl_mode"] not in _TLS_MODES:
            raise ValueError(f"ssl_mode is one of {', '.join(_TLS_MODES)}")
    return options


def redis_url(url: str) -> str:
    """Spell it as redis-py wants it, with the database as `?db=`. Raises ValueError."""
    parts = urlsplit(url)
    scheme, host, path = parts.scheme, parts.netloc.rpartition("@")[2], ""
    query = dict(parse_qsl(parts.query))
    named = [query.pop(name, "") for name in ("username", "password")]
    user, password = (
        quote(unquote(own or "") or other, safe="")
        for own, other in zip((parts.username, parts.password), named, strict=True)
    )
    if scheme == "unix":
        host, path = "", parts.path
    else:
        query.setdefault("db", parts.path.strip("/") or "0")
    if socket := query.pop("unix_socket", None):
        scheme, host, path = "unix", "", quote(socket)
    if not (number := query.setdefault("db", "0")).isdigit():
        # redis-py would use database 0 without a word.
        raise ValueError(
            Message(
                "a Redis URL's path is the database's number, not {path}", path=repr(f"/{number}")
            )
        )
    if "ssl_cert_reqs" in query:
        query["ssl_cert_reqs"] = query["ssl_cert_reqs"].lower().removeprefix("cert_")
    credentials = f"{user}:{password}@" if user or password else ""
    return f"{scheme}://{credentials}{host}{path}?{urlencode(query)}"


def celery_url(url: str) -> str:
    """Spell a Redis URL as Celery wants it. Of the other options, it takes only those for TLS."""
    parts = urlsplit(redis_url(url))
    query = dict(parse_qsl(parts.query))
    if parts.scheme == "unix":
        return f"redis+socket://{parts.netloc}{parts.path}?virtual_host={query['db']}"
    # redis-py checks the certificate by default; Celery does so only when told.
    tls = {"ssl_cert_reqs": "required"} | {k: v for k, v in query.items() if k.startswith("ssl_")}
    options = f"?{urlencode(tls)}" if parts.scheme == "rediss" else ""
    return f"{parts.scheme}://{parts.netloc}/{query['db']}{options}"
