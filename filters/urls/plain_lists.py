"""Canonical forms for a whole list at once, for the URLs that need nothing but their query sorted.

Searching the list as one string costs a fraction of a call for each URL. A property test holds
the results equal to the parser's.
"""

import re
from collections.abc import Iterator, Sequence

from filters.urls.escapes import BARE_IN_PATH, BARE_IN_QUERY, name_of

# Without the semicolon, no plain URL holds `&amp;`, which the readers remark on.
_PLAIN = ({*BARE_IN_PATH} & {*BARE_IN_QUERY}) - {";"} | {"?", "\n"}
# Every other byte becomes NUL. With `?` read as `&`, one search finds any empty pair.
_CLASSES = bytes(code if chr(code) in _PLAIN else 0 for code in range(256)).replace(b"?", b"&")
# Each is searched for apart, since only a pattern with a fixed start is found quickly.
_ODD = [re.compile(mark + rb".*") for mark in (rb"\0", rb"/\.", rb"xn--", rb"&(?=[&\n])")]
# The last label is letters only, so the host cannot be an IPv4 form.
_ODD.append(re.compile(rb"\n(?!https?://[a-z0-9.-]*\.[a-z]+/|\Z)"))


def plain_canonicals(urls: Sequence[str]) -> tuple[list[str], Sequence[int]]:
    """Return the canonical forms, and the indexes in order of those that are left empty.

    Those URLs may be invalid, or may need the parser.
    """
    text = "\n".join(["", *urls, ""]).encode(errors="surrogatepass").translate(_CLASSES)
    if text.count(b"\n") != len(urls) + 1:
        return [""] * len(urls), range(len(urls))
    canonicals, left = list(urls), list(_odd_lines(text))
    for index in left:
        canonicals[index] = ""
    for index, url in enumerate(canonicals):
        if "&" in url:
            address, mark, query = url.partition("?")
            pairs = query.split("&")
            pairs.sort(key=name_of)
            canonicals[index] = f"{address}{mark}{'&'.join(pairs)}"
    return canonicals, left


def _odd_lines(text: bytes) -> Iterator[int]:
    index, before = -1, 0
    for at in sorted(found.end() for odd in _ODD for found in odd.finditer(text)):
        if passed := text.count(b"\n", before, at):
            index, before = index + passed, at
            yield index
