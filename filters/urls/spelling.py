"""A URL's parts as its author spelled them: for explaining and masking, never for identity."""

import re
from typing import NamedTuple

from filters.lazy import lazy_pattern

_OUTER = "".join(map(chr, range(0x21)))
_PARTS = lazy_pattern(
    r"(?:(?P<scheme>[A-Za-z][A-Za-z0-9+.-]*):)?(?P<slashes>[/\\]*)(?P<user>[^/\\?#]*@)?"
    r"(?P<host>\[[^/\\?#\]]*\]|[^/\\?#:]*)(?P<port>[^/\\?#]*)"
    r"(?P<path>[^?#]*)(?P<query>\?[^#]*)?(?P<fragment>#.*)?",
    re.DOTALL,
)
# At the start, with or without a scheme, and after any `//`, since queries carry URLs too.
_CREDENTIALS = lazy_pattern(
    r"(\A\s*(?:(?:https?|ftp|wss?):)[/\\\t\r\n]*|\A|//)[^/\\?#]+@", re.IGNORECASE
)
# Those of a URL that is a parameter's value, as in `?next=https%3A%2F%2Fann%3Asecret%40host`.
_ESCAPED_CREDENTIALS = lazy_pattern(
    r"((?::|%3A)(?://|%2F%2F))(?:(?!%2F|%3F|%23)[^\s/\\?#&]){1,2000}(%40|@)", re.IGNORECASE
)


class Written(NamedTuple):
    """The parts with their delimiters, but for the scheme's colon. An absent part is empty."""

    scheme: str
    slashes: str
    user: str
    host: str
    port: str
    path: str
    query: str
    fragment: str


def without_white_space(url: str) -> str:
    """Remove the white space that the URL standard ignores."""
    return re.sub("[\t\r\n]", "", url.strip(_OUTER))


def split_as_written(url: str) -> Written:
    parts = _PARTS.fullmatch(without_white_space(url))
    assert parts is not None, "every part of the pattern is optional"
    return Written(*parts.groups(""))


def mask_credentials(text: str) -> str:
    """Hide the user name and password, also in text that is not a valid URL."""
    return _mask_escaped(_CREDENTIALS.sub(r"\1***@", text) if "@" in text else text)


def mask_in_prose(text: str) -> str:
    """Hide those of the URLs in a text, in which an `@` may also be just an e-mail address."""
    return _mask_escaped(re.sub(r"://[^\s/\\?#]+@", "://***@", text) if "@" in text else text)


def _mask_escaped(text: str) -> str:
    return _ESCAPED_CREDENTIALS.sub(r"\1***\2", text) if "%" in text else text
