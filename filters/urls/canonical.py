"""The canonical form of a URL: two URLs are duplicates when theirs are equal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ada_url import normalize_url

from filters.messages import gettext_noop
from filters.urls.escapes import (
    BARE_IN_PATH,
    BARE_IN_QUERY,
    canonical_pairs,
    canonical_path,
    canonical_route,
    name_of,
)
from filters.urls.spelling import split_as_written

# Stored fingerprints depend on every detail of this module. Changing any result needs a new
# version, and a way to go on reading collections that were keyed by the old one.
RULES_VERSION = 1
SCHEMES = frozenset({"http", "https", "ftp", "ws", "wss"})

# Most URLs need nothing but their query sorted. A property test holds this shortcut equal to
# the parser. The last label is letters only, so the host cannot be an IPv4 form.
_match_plain = re.compile(
    rf"(https?://[a-z0-9.-]*\.[a-z]+/[{re.escape(BARE_IN_PATH)}]*)"
    rf"(?:\?([{re.escape(BARE_IN_QUERY)}]*))?"
).fullmatch
# Without the semicolon, no plain URL holds `&amp;`, which the readers remark on.
_PLAIN = ({*BARE_IN_PATH} & {*BARE_IN_QUERY}) - {";"} | {"?", "%", "\n"}
# Every other byte becomes NUL. With `?` read as `&`, one search finds any empty pair.
_CLASSES = bytes(code if chr(code) in _PLAIN else 0 for code in range(256)).replace(b"?", b"&")
# Each is searched for apart, since only a pattern with a fixed start is found quickly.
_ODD = [re.compile(mark + rb".*") for mark in (rb"\0", rb"/\.", rb"xn--", rb"&(?=[&\n])")]
# These escapes stay as they are, in a path and in a query.
_ODD.append(re.compile(rb"%(?![89A-F][0-9A-F]|2[023567B]|3[BCE]|5[B-E]|60|7[B-D]).*"))
# The last label is letters only, so the host cannot be an IPv4 form.
_ODD.append(re.compile(rb"\n(?!https?://[a-z0-9.-]*\.[a-z]+/|\Z)"))


class InvalidURL(ValueError):
    """The text is not an http, https, ftp, ws or wss URL. The message says why."""


class Parts(NamedTuple):
    """A parsed URL, each part in canonical spelling, the query's pairs still in their order."""

    scheme: str
    authority: str
    path: str
    pairs: list[str]
    route: str

    def joined(self) -> str:
        query = "?" + "&".join(sorted(self.pairs, key=name_of)) if self.pairs else ""
        return f"{self.scheme}://{self.authority}{self.path}{query}{self.route}"


def canonical_url(url: str) -> str:
    """Return the canonical form of an absolute URL, or raise InvalidURL.

    The result is ASCII and is its own canonical form. It is a key, not an address to show.
    """
    plain = _match_plain(url)
    if plain is None or "/." in url or "xn--" in url:
        return parse(url).joined()
    address, query = plain.groups()
    if not query:
        return address
    if "&" not in query:
        return url
    pairs = sorted(filter(None, query.split("&")), key=name_of)
    return f"{address}?{'&'.join(pairs)}" if pairs else address


def parse(url: str) -> Parts:
    """Parse by the WHATWG URL standard, or raise InvalidURL."""
    try:
        href: str = normalize_url(url)
    except ValueError:
        raise InvalidURL(_fault_of(url)) from None
    scheme, _, rest = href.partition("://")
    if scheme not in SCHEMES:
        raise InvalidURL(_fault_of(url))
    rest, _, fragment = rest.partition("#")
    rest, _, query = rest.partition("?")
    authority, _, path = rest.partition("/")
    route = "#" + canonical_route(fragment) if fragment.startswith(("/", "!")) else ""
    pairs = canonical_pairs(query) if query else []
    return Parts(scheme, authority, "/" + canonical_path(path), pairs, route)


def split_canonical(canonical: str) -> Parts:
    """Take a canonical URL apart, which needs no parser."""
    rest, mark, route = canonical.partition("#")
    rest, _, query = rest.partition("?")
    scheme, _, authority, path = rest.split("/", 3)
    return Parts(
        scheme[:-1], authority, "/" + path, query.split("&") if query else [], mark + route
    )


def host_of(canonical: str) -> str:
    """Return the host of a canonical URL, without user name or port."""
    host = canonical.split("/", 3)[2]
    if "@" in host:
        host = host.rpartition("@")[2]
    return host.rpartition(":")[0] if ":" in host and host[-1] != "]" else host


def _fault_of(url: str) -> str:
    if re.search("[\ud800-\udfff]", url):
        return gettext_noop("not valid Unicode")
    written = split_as_written(url)
    if not written.scheme:
        return gettext_noop("no scheme, such as https://")
    if written.scheme.lower() not in SCHEMES:
        return gettext_noop("the scheme is not http, https, ftp, ws or wss")
    if not written.host:
        return gettext_noop("no host")
    port = re.fullmatch(r":?0*([0-9]{0,5})", written.port)
    if port is None or int(port[1] or 0) > 65535:
        return gettext_noop("the port is not a number up to 65535")
    return gettext_noop("the host is not valid")


def plain_canonicals(urls: Sequence[str]) -> tuple[list[str], Sequence[int]]:
    """Return the canonical forms, and the indexes in order of those that are left empty.

    Those may be invalid, or need more than their query sorted. Searching the list as one string
    costs a fraction of a call for each URL. A property test holds the results to the parser's.
    """
    text = "\n".join(["", *urls, ""]).encode(errors="surrogatepass").translate(_CLASSES)
    if text.count(b"\n") != len(urls) + 1:
        return [""] * len(urls), range(len(urls))
    canonicals, left = list(urls), list(matching_lines(text, _ODD))
    for index in left:
        canonicals[index] = ""
    for index, url in enumerate(canonicals):
        if "&" in url:
            address, mark, query = url.partition("?")
            pairs = query.split("&")
            if (ordered := sorted(pairs, key=name_of)) != pairs:
                canonicals[index] = f"{address}{mark}{'&'.join(ordered)}"
    return canonicals, left


def matching_lines(text: bytes, patterns: Iterable[re.Pattern[bytes]]) -> Iterator[int]:
    """Yield the index of each line in which a match ends. Each line follows a line break."""
    index, before = -1, 0
    for at in sorted(found.end() for each in patterns for found in each.finditer(text)):
        if passed := text.count(b"\n", before, at):
            index, before = index + passed, at
            yield index
