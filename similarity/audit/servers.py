"""What a web server can take of any list of redirects: no loop, and one answer to a request.

Both servers describe a request as `scheme port host/path?query`, and look up the last part.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ada_url import URL

from similarity.audit.redirects import Redirect

ANY, USUAL_PORT = "*", "usual"
MAX_WORD_BYTES = 4000  # nginx reads words of up to 4,096 bytes.
_SPECIAL_IN_PATTERN = re.compile(r"[^A-Za-z0-9/_=&,:~@%-]")
# Apache takes a last `?` for an order to drop the query.
_SPECIAL_IN_TARGET = re.compile(r"""[$"\\{}\s]|\?\Z""")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")


class Line(NamedTuple):
    scheme: str  # Or ANY, as the port can be.
    port: str
    address: str  # The host, path and query, as a client sends them.
    target: str  # It has nothing that a server would read as its own syntax, except `%`.

    @property
    def pattern(self) -> str:
        """A regular expression for the requests that it answers."""
        scheme, port = (r"\w+" if part == ANY else part for part in (self.scheme, self.port))
        address = _SPECIAL_IN_PATTERN.sub(
            lambda c: rf"\{c[0]}" if c[0] in ".?+" else rf"\x{ord(c[0]):02x}", self.address
        )
        return f"^{scheme} {port} {address}$"


class ServerMap(NamedTuple):
    lines: list[Line]
    left_out: int

    @property
    def footer(self) -> str:
        why = "as too long, unsafe, or not told apart by a server"
        return f"# Left out, {why}: {self.left_out:,}.\n" if self.left_out else ""


def count_left_out(redirects: list[Redirect]) -> int:
    """Count the redirects that no server can take. A repeat of one that it takes is not counted."""
    return server_map(redirects).left_out


def server_map(redirects: list[Redirect]) -> ServerMap:
    """A target is a page that must stay, so no line answers it. Of two answers, the first holds."""
    parsed = [(line, each.strict) for each in redirects if (line := _parsed(each))]
    # What each URL must give, by its address and then its scheme and port. None is the page itself.
    answers = defaultdict[str, dict[tuple[str, str], str | None]](dict)
    for target in {line.target for line, _ in parsed}:
        scheme, port, address = _request(URL(target))
        answers[_normal(address)][scheme, port] = None
    taken = [
        (line, strict)
        for line, strict in parsed
        if answers[_normal(line.address)].setdefault((line.scheme, line.port), line.target)
        == line.target
    ]
    lines: dict[Line, None] = {}
    for (scheme, port, address, target), strict in taken:
        if not strict and len({*answers[_normal(address)].values()}) == 1:
            scheme, port = ANY if target.startswith("https:") else scheme, ANY
        lines |= {Line(scheme, port, spelled, target): None for spelled in _spellings(address)}
    return ServerMap(list(lines), len(redirects) - len(taken))


def _parsed(redirect: Redirect) -> Line | None:
    try:
        source, target = URL(redirect.source), URL(redirect.target)
    except ValueError:
        return None
    is_web = {source.protocol, target.protocol} <= {"http:", "https:"}
    if not is_web or (source.protocol, target.protocol) == ("https:", "http:"):
        return None
    # A server sees neither a route nor a user name, so it would redirect other pages too.
    if source.hash.startswith(("#/", "#!")) or source.username or source.password:
        return None
    target.username = target.password = ""
    query = target.search.rstrip("&")  # Apache drops an empty query, and a last `&`.
    target.search = "" if query == "?" else query
    to = _SPECIAL_IN_TARGET.sub(lambda found: f"%{ord(found[0]):02X}", target.href)
    if _SPECIAL_IN_TARGET.search(target.host):
        return None
    line = Line(*_request(source), to)
    longest = max(len(line.pattern) + 3 * line.address.count("%27"), len(to))
    return line if longest <= MAX_WORD_BYTES else None


def _request(url: URL) -> tuple[str, str, str]:
    whole = url.href.partition("#")[0]
    path = whole[whole.index("/", len(url.protocol) + 2) :]
    port = USUAL_PORT if url.port in ("", "80", "443") else url.port
    return url.protocol[:-1], port, url.hostname.removesuffix(".") + path


def _normal(address: str) -> str:
    return _ESCAPE.sub(lambda found: found[0].upper(), address) if "%" in address else address


def _spellings(address: str) -> Iterator[str]:
    """Links have escapes in either case, and only browsers escape an apostrophe in a query."""
    yield address
    if "%" in address:
        for cased in (address, _normal(address), _ESCAPE.sub(lambda e: e[0].lower(), address)):
            path, mark, query = cased.partition("?")
            yield cased
            yield path + mark + query.replace("%27", "'")
