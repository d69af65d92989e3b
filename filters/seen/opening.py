"""Chooses a backend by URL. Each is imported only when it is asked for."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from filters.seen.base import SeenFilter
from filters.seen.errors import FilterError
from filters.seen.parameters import Parameters
from filters.server_urls import UNREADABLE, spills_password

DEFAULT_NAME = "seen"

_EXACT: dict[str, type] = {"digest": str, "digest_size": int}
_BLOOM: dict[str, type] = {"capacity": int, "error_rate": float, "salt": str, "scalable": bool}
_LOCAL = ("memory", "bloom", "bdb")
REDIS_SCHEMES = ("redis", "rediss", "unix")
_OPTIONS = {
    "memory": _EXACT,
    "bloom": _BLOOM,
    "bdb": _EXACT | {"method": str},
    "mysql": _EXACT,
    **dict.fromkeys(REDIS_SCHEMES, _EXACT | {"encoding": str}),
    **{f"{scheme}+bloom": _BLOOM for scheme in REDIS_SCHEMES},
}
_ALL_OPTIONS = {"name", *(name for options in _OPTIONS.values() for name in options)}
_EXTRAS = {"MySQLdb": "mysql", "berkeleydb": "bdb"}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def open_filter(url: str, *, name: str | None = None, **options: Any) -> SeenFilter:
    """Open the filter at this URL, and create it if need be. docs/filters.md lists the options.

    They can also stand in the URL's query. A stored filter keeps those that it was made with;
    giving others is an error. Raises FilterError, or ValueError for a bad URL or option.
    """
    scheme = scheme_of(url, _OPTIONS)
    pairs = parse_qsl(urlsplit(url).query, keep_blank_values=True)
    named = {key: value for key, value in pairs if key in _ALL_OPTIONS}
    rest = [(key, value) for key, value in pairs if key not in _ALL_OPTIONS]
    name = named.pop("name", DEFAULT_NAME) if name is None else name
    named.pop("name", None)
    check_name(name)
    if scheme in _LOCAL:
        named |= dict(rest)  # There is no driver that could know them.
    given = _checked(scheme, named | {k: v for k, v in options.items() if v is not None})
    address = url.partition("://")[2].partition("?")[0]
    try:
        return _open(scheme, address, urlencode(rest), name, given)
    except ImportError as error:
        if extra := _EXTRAS.get((error.name or "").partition(".")[0]):
            raise FilterError(
                f"{scheme}:// needs dedupsite installed with its [{extra}] extra"
            ) from None
        raise
    except (ValueError, FilterError):
        if scheme not in _LOCAL and spills_password(address, dict(rest)):
            raise ValueError(UNREADABLE) from None
        raise


def filter_path(url: str) -> Path | None:
    """Return the file or folder in which the filter at this URL is stored, if it has one."""
    scheme, _, rest = url.partition("://")
    address, _, query = rest.partition("?")
    if scheme.lower() not in _LOCAL or not Path(unquote(address)).name:
        return None
    return _path(address, dict(parse_qsl(query)).get("name", DEFAULT_NAME))


def scheme_of(url: str, schemes: Collection[str]) -> str:
    if not isinstance(url, str):
        raise TypeError(f"a filter's URL must be str, not {type(url).__name__}")
    scheme = url.partition("://")[0].lower()
    if scheme not in schemes or "://" not in url:
        listed = ", ".join(f"{known}://" for known in schemes)
        raise ValueError(f"a filter's URL must start with one of {listed}")
    return scheme


def check_name(name: str) -> None:
    if not isinstance(name, str) or not name or not name.isprintable():
        raise ValueError("a filter's name must be a printable string, and not empty")


def _checked(scheme: str, options: Parameters) -> Parameters:
    kinds, given = _OPTIONS[scheme], {}
    for option, value in options.items():
        if option not in kinds:
            raise ValueError(
                f"{scheme}:// has no option {option!r}; it takes name, {', '.join(kinds)}"
            )
        given[option] = converted(option, kinds[option], value)
    return given


def converted(option: str, kind: type, value: Any) -> Any:
    """Take the value as it is, or as a URL would spell it."""
    try:
        if kind is bool:
            return _TRUTHS[str(value).lower()]
        if kind is str:
            # A salt may be a number or bytes, and is the same as the string that spells it.
            return value.decode("latin-1") if isinstance(value, bytes) else str(value)
        if not isinstance(value, bool) and (kind is float or float(value).is_integer()):
            return kind(float(value))
    except (KeyError, TypeError, ValueError, OverflowError):
        pass
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
    raise ValueError(f"{option} must be {wanted}, not {value!r}")


def _open(scheme: str, address: str, query: str, name: str, given: Parameters) -> SeenFilter:
    url = f"{scheme.removesuffix('+bloom')}://{address}?{query}"
    if scheme == "memory":
        from filters.seen.memory import MemoryFilter

        if address:
            raise ValueError("memory:// takes no path, since it stores nothing")
        return MemoryFilter(given)
    if scheme == "bloom":
        from filters.seen.bloom.files import FileBloom
        from filters.seen.bloom.memory import MemoryBloom

        return FileBloom(_path(address, name), given) if address else MemoryBloom(given)
    if scheme == "bdb":
        from filters.seen.berkeley import BerkeleyFilter

        return BerkeleyFilter(_path(address, name), given)
    if scheme == "mysql":
        from filters.seen.mysql import MySQLFilter

        return MySQLFilter(url, name, given)
    if scheme in REDIS_SCHEMES:
        from filters.seen.redis_set import RedisSetFilter

        return RedisSetFilter(url, name, given)
    from filters.seen.bloom.redis import RedisBloom

    return RedisBloom(url, name, given)


def _path(address: str, name: str) -> Path:
    """After the `://` comes the path: absolute if it starts with a third slash."""
    if not (path := Path(unquote(address))).name:
        raise ValueError("the URL names no file, as in bdb:///var/crawl/seen")
    if name == DEFAULT_NAME:
        return path
    ending = re.sub(r"[/\\%]", lambda found: f"%{ord(found[0]):02X}", name)
    return path.with_name(f"{path.name}.{ending}")
