"""One spelling for the percent-escapes of a path, a route and a query."""

import re
from collections.abc import Callable
from functools import cache

from filters.lazy import lazy_pattern

_UNRESERVED = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"
BARE_IN_PATH = _UNRESERVED + "!$&'()*+,;=:@/"
# No apostrophe: the URL standard escapes it in a query, and a canonical URL parses to itself.
_BARE_IN_NAME = _UNRESERVED + "!$()*,:@/?"
BARE_IN_QUERY = _BARE_IN_NAME + ";=&"


def _respeller(bare: str, decoded: str, plus: str = "+") -> Callable[[str], str]:
    """Build a function that unescapes `decoded`, leaves `bare` alone and escapes the rest.

    It expects ASCII, which is all that the URL parser puts out.
    """
    spelled = lazy_pattern(f"%[0-9A-Fa-f]{{2}}|[^{re.escape(bare)}]")

    @cache
    def spelling(written: str) -> str:
        if len(written) == 1:
            return plus if written == "+" else f"%{ord(written):02X}"
        return character if (character := chr(int(written[1:], 16))) in decoded else written.upper()

    def respelled(match: re.Match[str]) -> str:
        return spelling(match[0])

    return lambda text: spelled.sub(respelled, text)


canonical_path = _respeller(BARE_IN_PATH, _UNRESERVED)
canonical_route = _respeller(BARE_IN_PATH + "?", _UNRESERVED)
# `;` and `%3B` stay apart, because some servers split a query on the bare one.
_respell_query = _respeller(BARE_IN_QUERY, _BARE_IN_NAME, plus="%20")


def name_of(pair: str) -> str:
    return pair.partition("=")[0]


def canonical_pairs(query: str) -> list[str]:
    """Return the query's non-empty pairs in their order, equal decoded bytes spelled equally."""
    pairs = [pair for pair in _respell_query(query).split("&") if pair]
    return [_bare_equals_in_value(pair) if "%3D" in pair else pair for pair in pairs]


def _bare_equals_in_value(pair: str) -> str:
    name, equals, value = pair.partition("=")
    return name + equals + value.replace("%3D", "=")
