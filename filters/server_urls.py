"""Spots a server's URL whose password was not escaped."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from filters.messages import gettext_noop

UNREADABLE = gettext_noop(
    "the URL's host or port cannot be read; in a password, percent-encode / ? # [ and ]"
)


def spills_password(address: str, options: Iterable[str], one_host: bool = True) -> bool:
    """Such a password runs into the port, path or option names, which a driver's error quotes."""
    try:
        parts = urlsplit(f"//{address}")
        if one_host:
            _ = parts.port
    except ValueError:
        return True
    return "@" in "".join(options) or "#" in address or bool(parts.netloc and "@" in parts.path)
