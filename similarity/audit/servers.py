"""What a web server can take of a redirect map."""

import re
from collections.abc import Iterator

from ada_url import URL

from similarity.audit.redirects import Redirect

_LONGEST = 3500  # nginx takes words of 4,096 bytes, and Apache lines of twice that.
_SPECIAL_IN_PATTERN = re.compile(r"[^A-Za-z0-9/_=&,:~@-]")
_SPECIAL_IN_TARGET = re.compile(r"""[$"\\{}\s]""")


def count_left_out(redirects: list[Redirect]) -> int:
    """Count the redirects that no server can take."""
    return len(redirects) - sum(1 for _ in _servable(redirects))


def _servable(redirects: list[Redirect]) -> Iterator[tuple[URL, str, str, bool]]:
    """Yield the source, its path and query as a browser sends them, the target, and `strict`."""
    for source, target, _, strict in redirects:
        start, end = URL(source), URL(target)
        address = start.href.partition("#")[0]
        path = address[address.index("/", len(start.protocol) + 2) :]
        to = _SPECIAL_IN_TARGET.sub(lambda found: f"%{ord(found[0]):02X}", end.href)
        # A server never sees a route, so it would redirect other pages too.
        unseen = start.hash.startswith(("#/", "#!"))
        web = {start.protocol, end.protocol} <= {"http:", "https:"}
        fits = max(len(_pattern(address)), 2 * len(to)) <= _LONGEST
        if web and fits and not unseen and address != to.partition("#")[0]:
            yield start, path, to, strict


def _left_out(redirects: list[Redirect]) -> Iterator[str]:
    if count := count_left_out(redirects):
        yield f"# Left out, as too long or as a server cannot tell them apart: {count:,}.\n"


def _pattern(text: str) -> str:
    return _SPECIAL_IN_PATTERN.sub(lambda c: r"\." if c[0] == "." else rf"\x{ord(c[0]):02x}", text)
